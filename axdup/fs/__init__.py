"""Every system call that depends on the platform."""
