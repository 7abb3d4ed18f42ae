"""What holds a task back from `x` during /ck:build."""
