"""Models made for tests, and the outside programs whose answers wiremul must match."""
