"""What all readers of users' files share."""
