"""The constants that set the default method's behaviour; see ``docs/methods/auto.md``."""

# Rows. Verification takes about so many cells, and fewer with many classes.
VERIFIED_CELLS, LEAST_VERIFIED_ROWS, MOST_VERIFIED_ROWS = 8_000_000, 20_000, 200_000
# Past this many cells, "all columns" are those that the quick search looked at closely.
MOST_REFERENCE_CELLS = 1 << 24
MOST_VERIFIED_CLASSES = 100
SEARCHED_ROWS, LEAST_SEARCHED_ROWS = 10_000, 4096
# Counts choose as many columns for the quick search as fill these cells, within these bounds.
SEARCHED_CELLS, LEAST_SEARCHED_COLUMNS, MOST_SEARCHED_COLUMNS = 1 << 22, 256, 8192
COARSE_BINS = 4

# Held-out rows. A large table spares one fold; a smaller one is selected again within folds.
LARGE_ROWS, LEAST_HELD_OUT_ROWS = 5000, 12
# Rows count in full only if one in so many is not of the commonest class.
ROWS_PER_RARE_ROW = 10
TEST_FOLDS, VALIDATION_FOLDS, SMALL_FOLDS = 5, 4, 3
# Folds are used until they hold so many rows.
VALIDATION_ROWS, TEST_ROWS = 6000, 1500

# Verification. The automatic tolerance is the less of this, and this share of the score's lack.
TOLERANCE, TOLERATED_SHARE = 0.002, 0.05
# Standard errors by which other columns must do better before the quick answer is changed.
# Adding to a selection that has proven signal takes only the second.
CLEAR_LEAD, LIKELY_LEAD = 2.5, 1.5
LEAST_SHORTLIST = 6
PRUNING_PASSES = 2

# The quick search's terms. Of more categories than that, one needs this share for an indicator.
MOST_INDICATORS, LEAST_INDICATED_SHARE = 32, 0.005
# Rank, missingness, bend and twist. Under the ridge, a smaller term needs more.
TERM_SIZES = (1, 1, 0.5, 0.3)
# The greatest squared distance, in variances: between numbers, and between labels.
NUMBER_CAP, CATEGORY_CAP = 9.0, 2.0

# Its neighbours: the rows that vote, those that are predicted, and the voters drawn for each.
VOTING_ROWS, QUERY_ROWS, MOST_VOTERS = 4096, 1500, 320
# A new column thins every neighbourhood, so it is tried with the present weights this much lower.
LOOSENING = 0.8
# The least weight of a column, and that of the first of a pair, which alone earns none.
LEAST_WEIGHT, PAIR_WEIGHT = 0.4, 1.6
# The prior's weight as one more voter, and its share, which bounds what a mislabelled row costs.
PRIOR_WEIGHT, PRIOR_SHARE = 0.05, 0.2
# In one round: pairs of rows x candidates for the neighbours, and terms for exact score tests.
NEIGHBOUR_BUDGET, SHORTLIST_TERMS = 40_000_000, 48

# Its interactions. Below this correlation, a column that matters beside another also shows alone.
CONTRAST_CORRELATION, MOST_CONTRASTS = 0.9, 8
# Triples are sought among so many columns and rows, and must explain this share of the residuals.
TRIPLE_COLUMNS, TRIPLE_ROWS, TRIPLE_SHARE = 64, 2000, 0.05

# Its stopping. Single columns get this much of the 5% of false alarms; pairs need the rest.
SINGLES_SHARE = 0.6
# The least gain, as a share of a constant's loss: if significant, and if only so alone.
MIN_GAIN, UNPROVEN_MIN_GAIN = 0.0013, 0.003
# Where little is left to explain, those are shares of this many times what is left.
REMAINDER_TIMES = 5
# A column whose p-value alone is within this many times alpha need not be significant again.
LENIENCY = 10
# A column that shares this much with a kept one needs a p-value below TRACE for what it adds.
# Under a set size a looser proxy still steadies a model, so only a near copy does.
PROXY, NEAR_COPY, TRACE = 0.7, 0.98, 0.35

# Reasons. Kept columns cover another if they hold this share of what it explains.
COVERED_SHARE = 0.5
