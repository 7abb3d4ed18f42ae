"""The compiler and the runtime."""

VERSION = "0.1.0"
