"""Harrell's concordance and Cox's likelihood, straight from their definitions."""

import numpy as np


def concordance(risk, time, event, weight):
    right = pairs = 0
    for i in np.flatnonzero(event):
        for j in range(len(time)):
            if time[j] > time[i] or (time[j] == time[i] and not event[j]):
                pairs += weight[i] * weight[j]
                right += weight[i] * weight[j] * ((risk[i] > risk[j]) + (risk[i] == risk[j]) / 2)
    return right / pairs


def cox_likelihood(scores, time, event, weight):
    return sum(
        weight[i] * (scores[i] - np.log((weight * np.exp(scores))[time >= time[i]].sum()))
        for i in np.flatnonzero(event)
    )
