"""The background process: it holds logins, watches hosts, delivers turns and raises alerts, and owns nothing."""
