"""Seeded synthetic tables for the examples. No row is a real person."""

import numpy as np
import pandas as pd

UNDERSTATED = 30


def lending(rows: int = 8000, seed: int = 0) -> pd.DataFrame:
    """Loan applicants, with two things planted.

    The disparity: the credit score understates minority applicants, who repay like everyone else.
    The noisier group: whether applicants under 25 repay depends much more on chance.
    """
    random = np.random.default_rng(seed)
    minority = random.random(rows) < 0.35
    age = np.where(
        random.random(rows) < 0.2, random.integers(19, 25, rows), random.integers(25, 70, rows)
    )
    young = age < 25
    reliability, means, burden = random.normal(size=(3, rows))
    purpose = random.choice(4, rows, p=[0.35, 0.3, 0.2, 0.15])
    outlook = (
        2.0 * reliability + 1.1 * means - 0.9 * burden + np.array([0.2, 0, 0.3, -0.5])[purpose]
    )
    repaid = outlook + 0.7 + random.logistic(size=rows) * np.where(young, 1.5, 0.6) > 0
    return pd.DataFrame(
        {
            "credit_score": np.round(680 + 55 * reliability - UNDERSTATED * minority, 2),
            "income": np.rint(np.exp(10.8 + 0.35 * means)),
            "debt_ratio": np.round(np.exp(-1.2 + 0.25 * burden), 4),
            "open_accounts": np.minimum(random.poisson(4, rows), 9),
            "purpose": np.array(["car", "debt", "home", "business"])[purpose],
            "ethnicity": np.where(minority, "minority", "majority"),
            "age": age,
            "repaid": np.where(repaid, "yes", "no"),
        }
    )


def underwriting(rows: int = 8000, seed: int = 0) -> pd.DataFrame:
    """The same applicants with their cash flow, which is noisier than the score and unbiased."""
    table = lending(rows, seed)
    true_score = table["credit_score"] + UNDERSTATED * (table["ethnicity"] == "minority")
    noise = np.random.default_rng([seed, 1]).normal(0, 25, rows)
    table.insert(1, "cash_flow", np.rint(900 + 6 * (true_score - 680 + noise)))
    return table


def hiring(rows: int = 6000, seed: int = 0) -> pd.DataFrame:
    """A screening tool's recorded scores and decisions, with one group's scores planted lower."""
    random = np.random.default_rng(seed)
    races = [
        "White",
        "Black or African American",
        "Hispanic or Latino",
        "Asian",
        "Two or More Races",
    ]
    race = random.choice(
        [*races, "Native American or Alaska Native", ""],
        rows,
        p=[0.41, 0.18, 0.18, 0.14, 0.05, 0.01, 0.03],
    )
    sex = random.choice(["Female", "Male", ""], rows, p=[0.48, 0.5, 0.02])
    score = np.rint(np.clip(random.normal(60 - 4.5 * (race == races[1]), 14), 0, 100))
    return pd.DataFrame(
        {"sex": sex, "race": race, "score": score, "advanced": np.where(score > 60, "yes", "no")}
    )


def pricing(rows: int = 12_000, seed: int = 0) -> pd.DataFrame:
    """Mortgages with the rate spread that each was given, with two things planted.

    The gap: Black borrowers pay 0.15 points more than others with the same risk and product.
    The reversal: women pay 0.1 more within each product, but far more of them have the cheap one,
    so that pooled they pay less.
    """
    random = np.random.default_rng(seed)
    race = random.choice(["White", "Black", "Hispanic", "Asian"], rows, p=[0.6, 0.16, 0.16, 0.08])
    female, black = random.random(rows) < 0.45, race == "Black"
    insured = random.random(rows) < np.where(female, 0.2, 0.55)
    loan_to_value = np.clip(random.normal(80 + 3 * black, 9), 40, 100).round()
    debt_to_income = np.clip(random.normal(36 + 2 * black, 7), 10, 55).round()
    risk = 0.02 * (loan_to_value - 80) + 0.015 * (debt_to_income - 36)
    discretion = random.lognormal(-1.2, 0.6, rows)
    spread = 0.6 + risk + 0.9 * insured + 0.15 * black + 0.1 * female + discretion
    return pd.DataFrame(
        {
            "race": race,
            "sex": np.where(female, "Female", "Male"),
            "product": np.where(insured, "FHA", "conventional"),
            "loan_to_value": loan_to_value,
            "debt_to_income": debt_to_income,
            "rate_spread": spread.round(3),
        }
    )
