# What counts as noise, by command. Each pattern is matched at the start of a line, colours removed.
#   runs     the commands that the filter is for
#   uses     filters for the programs that those commands start
#   passed   lines that the tool marks as a passing test
#   drop     other noise, by the name that the note gives it. A line that names a fault stays
#   keep     {from, until}: a report in which every line stays
#   whole    the output is what was asked for, so a line that runs this is never shrunk

content:
  whole: true
  runs: [cat, bat, tac, nl, less, more, sed, awk, cut, sort, uniq, tr, od, xxd, hexdump, strings,
    zcat, base64, jq, yq, diff, cmp, comm, grep, egrep, fgrep, zgrep, rg, ag, ack, find, fd, ls,
    tree, curl, sqlite3, psql, mysql, git diff, git show, git log, git grep, git blame,
    git cat-file, git stash show, git format-patch, git range-diff, gh, npm diff, svn diff, hg diff,
    make -n, make --dry-run, make -p, ninja -n, ninja -t]

pytest:
  runs: [pytest, py.test]
  passed:
    - '[^\s:]+::[^\s\[]+(?:\[.*\])?(?: <- \S+)? PASSED *(?:\[ *[\d/]+%?\])?$'
    - '(?:\[gw\d+\] (?:\[ *\d+%\] )?)?PASSED [^\s:]+::[^\s\[]+(?:\[.*\])? ?$'
    - '(?:\S+\.\w+ )?\.+ *(?:\[ *[\d/]+%?\])?$'
  drop:
    progress:
      - '=+ test session starts =+$|(?:platform \w+ -- |cachedir: |plugins: |hypothesis profile )'
      - '(?:rootdir|configfile|testpaths): |[^\s:]+::\S+ $'
  keep:
    from: '=+ (?:FAILURES|ERRORS|XFAILURES|PASSES|warnings summary) '
    until: '=+ (?:short test summary info|test session starts) '

unittest:
  runs: [unittest, nose2, manage.py test]
  passed: ['\S.* \.\.\. ok$', '\.+$']
  keep: {from: '={70}$', until: 'Ran \d+ tests? in '}

pip:
  runs: [pip, pip3, pipx]
  drop:
    downloads:
      - ' *(?:Collecting|Downloading|Using cached|Obtaining|Processing|Looking in \w+:) '
      - ' *(?:[━╸╺]+|\|[█▏▎▍▌▋▊▉ ]+\|) *[\d.]+'
    install steps:
      - ' *(?:Requirement already satisfied|Installing collected packages|Attempting uninstall): '
      - ' *(?:Found existing installation:|Uninstalling|Successfully uninstalled) '
      - ' *(?:Building wheels for collected packages:|Created wheel for|Stored in directory:) '
      - ' +(?:Installing|Getting|Preparing|Checking|Building) .*(?:started|done''?)$'
  keep: {from: ' *(?:error: |× )', until: '(?:Collecting|Installing collected|Successfully) '}

python-runners:
  runs: [tox, nox, uv, poetry, pdm, hatch, pipenv, coverage]
  uses: [pytest, unittest, pip]
  drop:
    install steps: [' [+-] [\w.-]+==\S+$', '  [-•] (?:Installing|Updating|Downloading) \S+ \(']

javascript-tests:
  runs: [jest, vitest, mocha, ava, playwright test, node --test]
  uses: [tap]
  passed: [' *[✓✔√] ', ' ?PASS +\S+(?: \([\d.]+ ?m?s\))?$']
  keep:
    from: ' +● |  \d+ failing$|⎯+ (?:Failed|Unhandled) |✖ failing tests:'
    until: ' ?PASS +\S+\.\w+|Test Suites: | Test Files '

tap:
  runs: [tap, tape, prove, bats]
  passed: [' *ok \d+(?: [^#]*)?$', ' *# Subtest: ']
  drop:
    progress: ['TAP version \d+$', ' *1\.\.\d+$', ' +(?:---|\.\.\.|duration_ms: [\d.]+|type: ''\w+'')$']
  keep: {from: ' *not ok\b', until: ' +\.\.\.$| *ok \d+'}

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

cargo:
  runs: [cargo]
  passed: ['test \S.* \.\.\. ok$', ' +PASS \[ *[\d.]+s\] ', '\.+(?: \d+/\d+)?$']
  drop:
    build steps:
      - ' +(?:Compiling|Checking|Fresh|Documenting|Downloaded|Downloading|Adding) \S+ v\d'
      - ' +(?:Downloading crates|Updating \S+ index|Locking \d+ package|Blocking waiting|Building \[)'
  keep: {from: 'failures:$', until: 'test result: '}

go:
  runs: [go, gotestsum]
  passed: ['=== (?:RUN|PAUSE|CONT) ', ' *--- PASS: ', 'PASS$']
  drop:
    downloads: ['go: downloading ']
    progress: ['\? +\t\S+\t\[no test files\]$']

make:
  runs: [make, gmake, cmake, ninja, meson, configure, just]
  uses: [pytest, unittest, pip, npm, cargo, go, ctest]
  drop:
    build steps:
      - '(?:libtool: \w+: +)?(?:ccache )?(?:\S*[/-])?(?:cc|gcc|g\+\+|c\+\+|clang(?:\+\+)?)(?:-\d+)? +\S'
      - '(?:\S*[/-])?(?:ar +-?[a-z]+|ranlib) +\S+\.a\b| +(?:CC|CXX|CCLD|CXXLD|LD|AR|AS|GEN) +\S+$'
      - '\[ *(?:\d+%|\d+/\d+)\] (?:Building|Built target|Linking|Generating|Compiling) '
      - '(?:Scanning|Consolidate compiler generated) dependencies of target '
      - '(?:g?make(?:\[\d+\])?|ninja): (?:Entering|Leaving) directory '
      - 'g?make\[\d+\]: Nothing to be done '
    checks:
      - '-- (?:Detecting|Check for working|Looking for|Performing Test|The \w+ compiler ident)'
      - '-- (?:Configuring done|Generating done|Installing: |Up-to-date: )'
      - 'checking .*\.\.\. (?!no$)\S'
  # Ninja prints the command that failed on the next line.
  keep: {from: 'FAILED: ', until: '\[\d+/\d+\] '}

ctest:
  runs: [ctest]
  passed: [' *\d+/\d+ Test +#\d+: .* Passed +[\d.]+ sec$', ' +Start +\d+: ']

maven:
  runs: [mvn, mvnw]
  passed: ['(?:\[INFO\] )?Tests run: \d+, Failures: 0, Errors: 0, Skipped: 0, Time elapsed']
  drop:
    downloads: ['(?:\[INFO\] )?Download(?:ing|ed)(?: from [\w.-]+)?: ', 'Progress \(\d+\): ']
    build steps:
      - '\[INFO\] *$|\[INFO\] (?:---|Running \S+$| T E S T S|Scanning for projects|Finished at: )'
      - '\[INFO\] (?:Building|Compiling \d+|Copying \d+|Installing|Deleting|No sources to|  from) '
      - '\[INFO\] (?:skip non existing|Changes detected|Recompiling the|Nothing to compile|Using )'

gradle:
  runs: [gradle, gradlew]
  passed: ['\S+ > .* PASSED$']
  drop:
    build steps: ['> Task \S+(?: (?:UP-TO-DATE|NO-SOURCE|FROM-CACHE|SKIPPED))?$', 'Download https?:']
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
      - '(?:remote: )?(?:Resolving deltas|Updating files): '
