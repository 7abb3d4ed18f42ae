# What counts as noise, by command. The keys are in docs/packs/caveman.md, under "Adding a filter".

content:
  whole: true
  runs: [cat, bat, tac, nl, less, more, sed, awk, cut, sort, uniq, tr, od, xxd, hexdump, strings,
    zcat, base64, jq, yq, diff, cmp, comm, grep, egrep, fgrep, zgrep, rg, ag, ack, find, fd, ls,
    tree, curl, sqlite3, psql, mysql, git diff, git show, git log, git grep, git blame,
    git cat-file, git stash show, git format-patch, git range-diff, gh, npm diff, svn diff, hg diff,
    make -n, make --dry-run, make -p, ninja -n, ninja -t, wget -O, printf, column, paste, join, rev, fold,
    iconv, bzcat, xzcat, pdftotext, man]

diffs:
  always: true
  keep: {from: '@@ -\d+(?:,\d+)? \+\d', until: '[^-+ @\\]'}

pytest:
  runs: [pytest, py.test]
  uses: [coverage]
  passed:
    - '[^\s:]+::[^\s\[]+(?:\[.*\])?(?: <- \S+)? PASSED *(?:\[ *[\d/]+%?\])?$'
    - 'PASSED *(?:\[ *[\d/]+%?\])?$'
    - '(?:\[gw\d+\] (?:\[ *\d+%\] )?)?PASSED [^\s:]+::[^\s\[]+(?:\[.*\])? ?$'
    - '(?:\S+\.\w+ )?\.+ *(?:\[ *[\d/]+%?\])?$'
  skipped:
    - '[^\s:]+::[^\s\[]+(?:\[.*\])? (SKIPPED(?: \(.*\))?) *(?:\[ *[\d/]+%?\])?$'
    - '\[gw\d+\] (?:\[ *\d+%\] )?(SKIPPED) [^\s:]+::'
  drop:
    progress:
      - '=+ test session starts =+$|(?:platform \w+ -- |cachedir: |plugins: |hypothesis profile )'
      - '(?:rootdir|configfile|testpaths): |(?:\S+\.\w+ )?[.sx]+ +\[ *[\d/]+%?\]$'
      - '(?:collecting \.\.\. )?collected [1-9]\d* items?$|created: \d+/\d+ workers?$'
      - '\d+ workers? \[[1-9]\d* items?\]$|scheduling tests via \w+$'
      # A test's name stays if what follows is its output, or its crash.
      - '[^\s:]+::[^\s\[]+(?:\[.*\])? $(?=\n(?:\[gw\d|[^\s:]+::|PASSED))'
  keep:
    from: '=+ (?:FAILURES|ERRORS|XFAILURES|PASSES|warnings summary) '
    until:
      - '(?<!-\n)=+ (?:short test summary info|test session starts) '  # not captured output
      - '(?<!-\n)(?:=+ tests coverage =|-+ coverage: platform )'
    parts: '\S+:\d+: in |    (?:@|def |async def )|  File "'

coverage:
  runs: []
  drop:
    covered files:
      - '\S+\.py(?: +\d+ +0){1,2} +100(?:\.0+)?% *$'
      - ' +[^\s|]+ *(?:\| +100 ){4}\| *\|?$'
    rules: ['-+\|-{9,10}\|-{10}(?:\|-+){3}\|?$']

unittest:
  runs: [unittest, nose2, manage.py test, python manage.py test, python3 manage.py test]
  passed: ['\S.* \.\.\. ok$', '\.+$']
  skipped: '\S.* \.\.\. skipped ([''"].*)'
  drop:
    progress: ['\w+ \([\w.]+\)$(?=\n.* \.\.\. ok$)']  # the name, above the test's docstring
  keep:
    from: '={70}$'
    until: 'Ran \d+ tests? in '
    parts: '  File "'

pip:
  runs: [pip, pip3, pipx]
  uses: [setuptools]
  drop:
    downloads:
      # Exact, since `uv run` and `make` also start programs that say "Processing order 7".
      - ' *(?:Collecting \S+|(?:Obtaining|Processing) [^\s/]*/\S+)(?:$| @ | \(from )'
      - ' *(?:Downloading|Using cached) \S+\.(?:whl|gz|zip|metadata)(?: \(|$)'
      - ' *(?:Looking in \w+:|Obtaining dependency information for|Using pip \S+ from) '
      - ' *(?:[━╸╺]+|\|[█▏▎▍▌▋▊▉ ]+\|) *[\d.]+'
    install steps:
      - ' *(?:Requirement already satisfied|Installing collected packages|Attempting uninstall): '
      - ' *(?:Found existing installation:|Uninstalling|Successfully uninstalled) '
      - ' *(?:Building wheels for collected packages:|Created wheel for|Stored in directory:) '
      - ' +(?:Running command|Removing file or directory) '
      - ' +(?:Installing|Getting|Preparing|Checking|Building) .*(?:started|done''?)$'
    notices: ['\[notice\] (?:A new release of pip is available|To update, run): ']
  keep: {from: ' *(?:error: |× )', until: '(?:Collecting|Installing collected|Successfully) '}

setuptools:
  runs: [setup.py, python setup.py, python3 setup.py, pyproject-build, build]
  uses: [compilers]
  drop:
    build steps:
      - ' *running (?:[bs]dist|build|install|egg_info|dist_info|editable_wheel|develop|check)\w*$'
      - ' *(?:creating|removing|writing|installing to|[Cc]opying) .*(?:build/|-info\b|\.whl)'
      - ' *(?:adding(?: license file)?|reading manifest \w+) ''\S+''$'
      - '\* (?:Creating isolated environment: |Getting build dependencies for |Building (?:sdist|wheel))'

conda:
  runs: [conda install, conda create, conda update, conda env create, mamba install, mamba create,
    micromamba install, micromamba create]
  drop:
    install steps: ['  [+=] \S+ +\d\S* +\S+ +\S+ +\w+$', '(?:Unl|L)inking \S+$', '─+$']
    progress: ['\w.*  (?:[✔⧖] Starting|✔ Done \(.*\))$']

python-runners:
  runs: [tox, nox, uv, poetry, pdm, hatch, pipenv, coverage]
  uses: [pytest, unittest, pip]
  drop:
    downloads: [' ?Download(?:ing|ed) [\w.-]+(?: \([\d.]+\w+\))?$']
    install steps:
      - ' [+-] [\w.-]+==\S+$| +Buil(?:ding|t) [\w.-]+(?:==| @ )\S+$'
      - '  [-•] (?:Installing|Updating|Downloading) \S+ \([^()]*\)$'

javascript-tests:
  runs: [jest, vitest, mocha, ava, playwright test, node --test]
  uses: [tap, coverage]
  passed: [' *[✓✔√] (?!built in |Compiled )', ' ?PASS +\S+(?: \([\d.]+ ?m?s\))?$']
  skipped: ' +○ (skipped) '
  keep:
    from: ' +● |  \d+ failing$|⎯+ (?:Failed|Unhandled) |✖ failing tests:'
    until: ' ?PASS +\S+\.\w+|Test Suites: | Test Files |File +\| % Stmts '
    parts: ' +at | ❯ '

tap:
  runs: [tap, tape, prove, bats]
  passed: [' *ok \d+(?: [^#\n]*)?$', ' *# Subtest: .*(?=\n *(?:# Subtest: |(?:not )?ok \d))']
  drop:
    progress:
      - 'TAP version \d+$| *1\.\.\d+$| +(?:---|\.\.\.|duration_ms: [\d.]+|type: ''\w+'')$'
      - '# .*(?=(?:\nok \d.*)+\n(?:# |\n))'  # the name of a group that passed whole
  keep: {from: ' *not ok\b', until: ' +\.\.\.$| *ok \d+', parts: ' +\S.*:\d+:\d+\)?$'}

npm:
  runs: [npm, npx, yarn, pnpm, bun, bunx]
  uses: [javascript-tests]
  drop:
    downloads: ['npm http (?:fetch \w+ [23]\d\d|cache) ', 'Progress: resolved \d+', '\++$']
    install steps:
      - 'npm (?:timing|sill|silly) |npm info (?:using|ok)\b'
      - 'npm verb(?:ose)? (?:cli|title|argv|logfile|cwd|os|node|npm|reify|shrinkwrap) '
      - '\[\d/\d\] \w+ (?:fresh )?\w+\.\.\.$'
      - '\d+ packages? (?:is|are) looking for funding|  run `npm fund` for details'
    notices: ['npm notice (?:New \w+ version of npm available|Changelog: |To update run: )']

yarn:
  runs: [yarn add, yarn upgrade]
  drop:
    install steps: ['[├└]─ \S+@\d\S*$']
  keep: {from: 'info Direct dependencies$', until: '[^├└]'}

cargo:
  runs: [cargo]
  uses: [rustc]
  passed: ['test \S.* \.\.\. ok$', ' +PASS \[ *[\d.]+s\] ', '\.+(?: \d+/\d+)?$']
  skipped: 'test \S.* \.\.\. (ignored(?:, .*)?)$'
  drop:
    build steps:
      - ' +(?:Compiling|Checking|Fresh|Documenting|Downloaded|Downloading|Adding) \S+ v\d'
      - ' +(?:Downloading crates|Updating \S+ index|Locking \d+ package|Blocking waiting|Building \[)'
      - ' +Running `(?:\S*/)?rust(?:c|doc) | +Finished .*(?=\n +Running )'
    progress: ['running \d+ tests?$']
  keep: {from: 'failures:$', until: 'test result: ', parts: ' +(?:\d+:|at) '}

rustc:
  runs: [rustc]
  keep: {from: '(?:warning|error)\S*: .*(?=\n +--> )', until: '$', parts: ' += '}

go:
  runs: [go, gotestsum]
  passed:
    - ' *--- PASS: |PASS$'
    # A test's name stays if what follows is its output, or its crash.
    - '=== (?:RUN|PAUSE|CONT|NAME) .*(?=\n(?:=== | *--- [A-Z]+: ))'
  drop:
    downloads: ['go: downloading ']
    progress: ['\? +\t\S+\t\[no test files\]$']

compilers:
  runs: []
  drop:
    build steps:
      # A command stays if the linker or make objects to it at once.
      - '(?:libtool: \w+: +|  )?(?:ccache )?(?:\S*[/-])?(?:cc|gcc|g\+\+|c\+\+|clang(?:\+\+)?)(?:-\d+)? +(?!version |\()\S.*$(?!\n\S*(?:ld: |make\S*: \*\*\*))'
  keep:
    from: '\S+:\d+:\d+: (?:warning|error|note): .*(?=\n +\d+ \| )'
    until: '(?! +[\d+]* \|)'
    parts: ' '

make:
  runs: [make, gmake, cmake, ninja, meson, configure, just]
  uses: [compilers, pytest, unittest, pip, npm, cargo, go, ctest]
  drop:
    build steps:
      - '(?:\S*[/-])?(?:ar +-?[a-z]+|ranlib) +\S+\.a\b| +(?:CC|CXX|CCLD|CXXLD|LD|AR|AS|GEN) +\S+$'
      - '\[ *(?:\d+%|\d+/\d+)\] (?:Building|Built target|Linking|Generating|Compiling) '
      - '(?:Scanning|Consolidate compiler generated) dependencies of target '
      - '(?:g?make(?:\[\d+\])?|ninja): (?:Entering|Leaving) directory '
      - 'g?make\[\d+\]: Nothing to be done '
      - '\[\d+/\d+\] Creating library symlink '
    checks:
      - '-- (?:Detecting|Check for working|Looking for|Performing Test|Check size of|The \w+ compiler ident)'
      - '-- (?:Configuring done|Generating done|Installing: |Up-to-date: )'
      - '-- Build files have been written to: .*(?=\n(?:\[|\S*make|ninja))'
      - '[Cc]hecking .*\.\.\. (?![Nn]o\.?$)\S'
  # Ninja prints the command that failed on the next line.
  keep: {from: 'FAILED: ', until: '\[\d+/\d+\] '}

ctest:
  runs: [ctest]
  passed: [' *\d+/\d+ Test +#\d+: .* Passed +[\d.]+ sec$', ' +Start +\d+: ']
  drop:
    progress: ['Internal ctest changing into directory: |Running tests\.\.\.$']

maven:
  runs: [mvn, mvnw]
  passed: ['(?:\[INFO\] )?Tests run: \d+, Failures: 0, Errors: 0, Skipped: 0, Time elapsed']
  drop:
    downloads: ['(?:\[INFO\] )?Download(?:ing|ed)(?: from [\w.-]+)?: ', 'Progress \(\d+\): ']
    build steps:
      - '\[INFO\] *$|\[INFO\] (?:---|Running \S+$| T E S T S|Scanning for projects|Finished at: )'
      - '\[INFO\] (?:Building|Compiling \d+|Copying \d+|Installing|Deleting|No sources to|  from) '
      - '\[INFO\] (?:skip non existing|Changes detected|Recompiling the|Nothing to compile|Using )'
  keep: {from: '\tat ', until: '(?!\t|Caused by: )', parts: '\tat '}

gradle:
  runs: [gradle, gradlew]
  passed: ['\S+ > .* PASSED$']
  drop:
    build steps: ['> Task \S+(?: (?:UP-TO-DATE|NO-SOURCE|FROM-CACHE|SKIPPED))?$', 'Download https?:']
    notices:
      - 'Starting a Gradle Daemon|To honour the JVM settings |Daemon will be stopped at the end '
      - 'Consider enabling configuration cache |For more details see \S+/release-notes'
  keep: {from: 'FAILURE: ', until: 'BUILD '}

apt:
  runs: [apt, apt-get, dpkg]
  drop:
    downloads: ['(?:Get|Hit):\d+ ']
    install steps:
      - '(?:Reading package lists|Building dependency tree|Reading state information)\.\.\.'
      - '\(Reading database |(?:Selecting previously unselected|Preparing to unpack|Unpacking) '
      - '(?:Setting up|Processing triggers for|update-alternatives: using) '

git:
  runs: [git clone, git fetch, git pull, git push, git submodule]
  drop:
    progress:
      - '(?:remote: )?(?:Enumerating|Counting|Compressing|Receiving|Writing|Unpacking) objects: '
      - '(?:remote: )?(?:Resolving deltas|Updating files): |(?:remote: )?Total \d+ \(delta '
