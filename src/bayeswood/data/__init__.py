"""From a user's file or frame to a `Table` under a `Schema`."""
