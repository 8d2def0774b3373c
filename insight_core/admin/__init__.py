"""What an operator does to a home: importing, reviewing, erasing, backing up and checking it."""
