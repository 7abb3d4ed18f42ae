tools:
  linux: {command: [notify-send, Your agent needs you, "${event.cwd}"]}
  macos: {command: [say, Your agent needs you]}
rules:
  linux: {on: [waiting, turn.end], when: {event.os: linux}, call: linux}
  macos: {on: [waiting, turn.end], when: {event.os: macos}, call: macos}
