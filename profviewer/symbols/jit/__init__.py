"""Code that a runtime compiled while it ran: jitdump files, tiers and their lines."""
