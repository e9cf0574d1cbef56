"""Naive Bayes and logistic regression. Both score a text as w·x + b, and differ only in how they find w."""
