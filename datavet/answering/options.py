"""The help texts of the options that only `ask` and `rerun` have."""

HELP = {
    "paths": "Files, folders, readiness runs and postgresql:// addresses. A follow-up has the earlier ones by default.",
    "after": "The folder of an earlier answer, which this question follows.",
    "votes": "Make this many attempts, and take the result that most agree on.",
    "read": "A reading option for some of the files, as in 'old/*.csv:decimal=,'.",
    "language": "The language of the answer's page and notes.",
    "ask_dir": "The folder that ask or rerun wrote.",
    "todays_paths": "Today's files, folders and addresses. By default, those that the question was asked of.",
    "sql": "A query to run in place of the answer's own. You can also edit answer.sql in the folder.",
}
