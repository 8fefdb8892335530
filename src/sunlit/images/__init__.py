"""Image files, UDIM sets, colour spaces and view transforms."""
