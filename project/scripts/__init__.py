"""What the commands of project.yml run."""
