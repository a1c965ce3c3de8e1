"""Virny on Law School: logistic regression, 200 members, one split, three attributes."""

import sys
import tempfile

import pandas as pd
from munch import DefaultMunch
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from virny.custom_classes.base_dataset import BaseFlowDataset
from virny.custom_classes.metrics_composer import MetricsComposer
from virny.user_interfaces.multiple_models_api import compute_metrics_with_config

NUMERIC = ["decile1b", "decile3", "lsat", "ugpa", "zfygpa", "zgpa"]
CATEGORICAL = ["fulltime", "fam_inc", "tier"]
ATTRIBUTES = {"male": 0.0, "race": "Non-White", "male&race": None}

table = pd.read_csv(sys.argv[1])
train, test = train_test_split(table, test_size=0.1, random_state=100)
encoder = ColumnTransformer(
    [("n", StandardScaler(), NUMERIC), ("c", OneHotEncoder(sparse_output=False), CATEGORICAL)]
).set_output(transform="pandas")
dataset = BaseFlowDataset(
    init_sensitive_attrs_df=table[["male", "race"]],
    X_train_val=encoder.fit_transform(train),
    X_test=encoder.transform(test),
    y_train_val=train.pass_bar.astype(int),
    y_test=test.pass_bar.astype(int),
    target="pass_bar",
    numerical_columns=NUMERIC,
    categorical_columns=CATEGORICAL,
)
config = DefaultMunch.fromDict(
    {
        "dataset_name": "law_school",
        "bootstrap_fraction": 0.8,
        "n_estimators": 200,
        "random_state": 100,
        "computation_mode": "error_analysis",
        "sensitive_attributes_dct": ATTRIBUTES,
    }
)
with tempfile.TemporaryDirectory() as folder:
    metrics = compute_metrics_with_config(dataset, config, {"lr": LogisticRegression()}, folder)
print(MetricsComposer(metrics, ATTRIBUTES).compose_metrics())
