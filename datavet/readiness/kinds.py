"""The kinds of finding. Each is one record, and the rest of readiness acts on its traits and not on its name."""

from dataclasses import dataclass
from typing import Literal

from datavet.text.translation import N_

Loss = Literal["dropped", "nulled", "merged", "rescaled", "rewritten"]
"""A way in which a step can destroy data."""
WRONG_CELLS: tuple[Loss, ...] = ("dropped", "nulled", "merged", "rewritten")


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    summary: str
    """What it means, for the manual's table of kinds."""
    scope: Literal["column", "table", "either"] = "column"
    """Whether a finding names a column."""
    concern: Literal["cells", "use", "encoding", "features", "other"] = "other"
    """`cells` look wrong. `use` ends once the column is left out of the features. `encoding` needs no decision,
    because every feature is imputed and encoded. `features` adds some, and asks nothing, but can be refused."""
    is_late: bool = False
    """It is known only once the steps are planned, the baseline is scored, or the test table is prepared."""
    is_routine: bool = False
    """Most tables have it, so the report lists it in a table and gives it no card."""
    counts_cells: bool = True
    """Its `count` is of cells, and not of rows."""
    justifies: tuple[Loss, ...] = ()
    """What a model's step may do to as many cells as the finding counts."""
    masks: bool = False
    """Its column's cells are masked until the user refuses it."""
    is_decided_alone: bool = False
    """A wrong word on it does great harm, so a decision on many findings at once passes it over."""


_BY_HARM = (
    Kind(
        "invalid_target",
        N_("Impossible target values"),
        "The target has numbers far from all the others, or a stray class.",
        concern="cells",
        justifies=WRONG_CELLS,
    ),
    Kind("unread_rows", N_("Rows that were not read"), "Some lines of the file are not in the table.", scope="table"),
    Kind(
        "destructive_step",
        N_("A model's step that destroys data"),
        "The transformer asked for a step that changes more than any finding counted.",
        scope="either",
        is_late=True,
        is_decided_alone=True,
    ),
    Kind(
        "target_leakage",
        N_("Target leakage"),
        "A column, or the order of the rows, gives the target away.",
        scope="either",
        concern="use",
        is_decided_alone=True,
    ),
    Kind(
        "untimed_table",
        N_("A related table with no time"),
        "Nothing shows whether its rows were known at the moment of prediction.",
        concern="use",
        counts_cells=False,
        is_decided_alone=True,
    ),
    Kind(
        "unknown_in_advance",
        N_("Measurements that a forecast may not know"),
        "With a horizon, some columns of a series are measured at the same time as its target.",
        concern="use",
        counts_cells=False,
        is_decided_alone=True,
    ),
    Kind(
        "strong_predictor",
        N_("Very strong predictor"),
        "One or two columns nearly predict the target.",
        concern="use",
        is_late=True,
    ),
    Kind(
        "repeated_entities",
        N_("Subjects on both sides of the split"),
        "One customer or patient has rows in both training and test, which flatters the score.",
        is_late=True,
    ),
    Kind(
        "time_order",
        N_("Neighbours in time on both sides of the split"),
        "The baseline scores lower when it is tested on the latest rows.",
        is_late=True,
    ),
    Kind(
        "shared_rows",
        N_("Test rows that are also training rows"),
        "Rows of your test table equal training rows.",
        scope="table",
        is_late=True,
    ),
    Kind("column_mismatch", N_("Unshared column"), "Only one of the two tables has this column.", concern="use"),
    Kind("drift", N_("Drift in the test table"), "A column of your test table has drifted.", is_late=True),
    Kind(
        "missing_target", N_("Missing target"), "Some rows have no target.", counts_cells=False, justifies=("dropped",)
    ),
    Kind(
        "uncalculated_formulas",
        N_("Formulas that were never calculated"),
        "A sheet has formulas with no stored result.",
    ),
    Kind("prompt_injection", N_("Instructions to a model"), "A cell or a header tries to give a model orders."),
    Kind(
        "disguised_missing",
        N_("Disguised missing values"),
        "A code such as `999` or a word such as `unknown` stands for a gap.",
        concern="cells",
        justifies=WRONG_CELLS,
    ),
    Kind(
        "mixed_units",
        N_("Mixed units"),
        "One column holds values in several units, such as `2 kg` and `500 g`.",
        concern="cells",
        justifies=("merged", "rescaled"),
    ),
    Kind(
        "numeric_as_text",
        N_("Numbers stored as text"),
        "Numbers are written with units or signs, such as `$1.5M`.",
        concern="cells",
        justifies=("merged",),
    ),
    Kind(
        "date_as_text",
        N_("Dates stored as text"),
        "Dates are written in a form such as `03/04/24`.",
        concern="cells",
        justifies=("merged",),
    ),
    Kind(
        "compound_values",
        N_("Several quantities in a cell"),
        "Each cell holds several numbers, such as `120/80`.",
        concern="cells",
        justifies=("merged",),
    ),
    Kind("list_values", N_("Lists in a cell"), "Each cell lists items, such as `R;SQL`."),
    Kind(
        "inconsistent_categories",
        N_("Inconsistent labels"),
        "One label has several spellings, such as `Basic` and `basic`.",
        concern="cells",
        justifies=("merged",),
    ),
    Kind(
        "broken_dependency",
        N_("Cells that another column contradicts"),
        "A few rows disagree with the others that have their key, such as one postcode's city.",
        concern="cells",
        justifies=WRONG_CELLS,
    ),
    Kind(
        "swapped_columns",
        N_("Columns that have changed places"),
        "In some rows, each of two columns holds the other's value.",
        concern="cells",
        counts_cells=False,
    ),
    Kind(
        "broken_rule",
        N_("Rows that break a rule"),
        "A few rows break a relation that the others keep, such as an end before its start, or a rule of yours.",
        scope="either",
        concern="cells",
        counts_cells=False,
    ),
    Kind(
        "derivable_gaps",
        N_("Gaps that a formula can fill"),
        "A column has gaps, and equals a sum or a product of other columns wherever it is filled.",
    ),
    Kind(
        "level_shift",
        N_("Shift of level or scale"),
        "A series jumps to another level or scale, and stays there.",
        concern="cells",
    ),
    Kind(
        "stuck_values", N_("Stuck values"), "A series stays at one value far longer than is its habit.", concern="cells"
    ),
    Kind("repeated_times", N_("Repeated times"), "A series has several rows for one time.", counts_cells=False),
    Kind("time_gaps", N_("Gaps in time"), "A series lacks rows that its own calendar would have.", counts_cells=False),
    Kind(
        "clock_change",
        N_("Change of clock"),
        "Local times skip or repeat an hour when summer time starts or ends.",
        counts_cells=False,
    ),
    Kind("suspect_labels", N_("Doubtful labels"), "Some rows' classes are probably wrong.", is_late=True),
    Kind(
        "summary_rows",
        N_("Rows that are no data"),
        "Totals, averages or remarks stand among the rows.",
        scope="table",
        counts_cells=False,
    ),
    Kind(
        "repeated_keys",
        N_("Repeated keys"),
        "Among related tables, several rows of one have the same key.",
        counts_cells=False,
    ),
    Kind(
        "orphan_rows",
        N_("Rows without a parent"),
        "Rows refer to a row that the related table lacks.",
        counts_cells=False,
    ),
    Kind("duplicate_rows", N_("Duplicate rows"), "Rows repeat exactly.", scope="table", justifies=("dropped",)),
    Kind(
        "personal_data",
        N_("Personal data"),
        "A column holds names, addresses or the like.",
        concern="use",
        masks=True,
        is_decided_alone=True,
    ),
    Kind("identifier_column", N_("Identifier"), "A column only names its rows.", concern="use"),
    Kind(
        "outliers",
        N_("Outliers"),
        "A slip explains a few numbers far from the rest, or they cannot be true.",
        concern="cells",
        justifies=(*WRONG_CELLS, "rescaled"),
    ),
    Kind(
        "open_question",
        N_("A question from the evaluator"),
        "The evaluator has a doubt that fits no other kind, or that code could not act on.",
        scope="either",
        counts_cells=False,
    ),
    Kind("class_imbalance", N_("Class imbalance"), "The target's classes are uneven."),
    Kind("missing_values", N_("Missing values"), "A column has gaps.", concern="encoding", is_routine=True),
    Kind(
        "constant_column",
        N_("Constant column"),
        "A column has one value, or none.",
        concern="use",
        is_routine=True,
        counts_cells=False,
    ),
    Kind(
        "high_cardinality",
        N_("Many labels"),
        "A column has too many labels for a feature each.",
        concern="encoding",
        is_routine=True,
        justifies=("merged",),
    ),
    Kind("guessed_encoding", N_("Guessed encoding"), "The file is not UTF-8, and names no encoding.", scope="table"),
    Kind("hidden_rows", N_("Hidden rows"), "A sheet hides some of its rows.", scope="table"),
    Kind("merged_cells", N_("Merged cells"), "A sheet's cell spans several rows."),
    Kind(
        "ordered_labels",
        N_("Ordered labels"),
        "The labels have an order, as low, medium, high and `<18`, `18-24`, `65+` have.",
        concern="features",
        is_routine=True,
    ),
    Kind(
        "separated_parts",
        N_("Parts in a cell"),
        "Each cell has several parts between one separator, such as `B/0/P`.",
        concern="features",
        is_routine=True,
    ),
    Kind("coordinates", N_("Coordinates"), "Two columns give a point on a map.", concern="features", is_routine=True),
    Kind(
        "numeric_codes",
        N_("Numbers that act as labels"),
        "Whole numbers bear on the target as codes do, such as a store's number.",
        concern="features",
        is_routine=True,
    ),
    Kind(
        "table_link",
        N_("A link to another table"),
        "A column refers to the key of a related table.",
        concern="features",
        is_routine=True,
    ),
    Kind(
        "table_time",
        N_("The time of a related table"),
        "The evaluator named the column that dates a related table's rows.",
        concern="features",
        is_routine=True,
    ),
    Kind(
        "derived_column",
        N_("A column computed from others"),
        "The evaluator added a column, such as a price per square metre.",
        concern="features",
        is_routine=True,
    ),
    Kind(
        "proposed_rule",
        N_("A rule for later files"),
        "The evaluator proposes a rule that every row keeps, such as `shipped >= ordered`.",
        concern="features",
        is_routine=True,
        counts_cells=False,
    ),
)
"""At equal severity, findings are listed in this order."""

KINDS = {kind.name: kind for kind in _BY_HARM}
