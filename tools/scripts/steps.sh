# Progress messages and failures. They go to standard error, which leaves standard output to results.

say() {
  printf '==> %s\n' "$*" >&2
}

fail() {
  printf 'tools/dev: %s\n' "$*" >&2
  exit 1
}

expect_no_arguments() {
  if (($# > 0)); then
    printf 'tools/dev: %s takes no arguments, but got %q.\n' "$COMMAND" "$1" >&2
    exit 2
  fi
}

FAILED_STEPS=''

# try_step TITLE COMMAND...: runs and times a command, and notes a failure for stop_if_steps_failed.
# Never call it in a condition: bash would then ignore failures inside a function given as COMMAND.
try_step() {
  local title=$1 start=$SECONDS status
  shift
  say "$title"
  set +e
  (
    set -e
    "$@"
  )
  status=$?
  set -e
  if ((status == 0)); then
    say "$title: done in $((SECONDS - start)) s"
  else
    say "$title: FAILED after $((SECONDS - start)) s"
    FAILED_STEPS+="${FAILED_STEPS:+, }$title"
  fi
}

stop_if_steps_failed() {
  [[ -z $FAILED_STEPS ]] || fail "failed: $FAILED_STEPS"
}

# step TITLE COMMAND...: like try_step, but a failure ends the run.
step() {
  try_step "$@"
  stop_if_steps_failed
}

core_count() {
  nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}
