"""scikit-learn's models, on NumPy arrays. The worker imports these modules, so they know nothing of tables."""
