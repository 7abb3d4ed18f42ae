instructions:
  pnpm: {when: {exists: pnpm-lock.yaml}, text: Install and run scripts with pnpm.}
  uv: {when: {exists: uv.lock}, text: Run Python through `uv run`.}
  cargo: {when: {exists: Cargo.toml}, text: Check your work with `cargo clippy`.}
