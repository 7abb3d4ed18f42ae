state:
  reviewed: {default: "", hidden: true}
rules:
  review: {on: turn.end, call: review.diff, timeout: 120}
