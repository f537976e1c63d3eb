"""What the baseline's folds show: the columns that it leans on, a split that flatters it, and doubtful labels."""
