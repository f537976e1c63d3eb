"""The origin of each variable of an agent's Python, found by following its code without running it."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from datavet.agents.grounding.known_figures import written_number
from datavet.agents.grounding.origins import DATA, NOTHING, Origin, Rules, as_setting, together, worked_out

Variables = dict[str, Origin]
Function = ast.FunctionDef | ast.Lambda
MOST_DEPTH = 4
UNKNOWN = "_unknown"
"""Stands in a query's text for a part that the code worked out."""

OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}
OPERATORS |= {ast.Mod: "%", ast.Pow: "**", ast.MatMult: "*"}
ARITHMETIC = {"add": "+", "radd": "+", "sub": "-", "subtract": "-", "rsub": "-", "mul": "*", "multiply": "*"}
ARITHMETIC |= {"rmul": "*", "div": "/", "divide": "/", "truediv": "/", "pow": "**", "power": "**"}
READERS = {"open", "glob", "iglob", "rglob", "listdir", "iterdir", "walk", "connect", "loadtxt", "genfromtxt"}
READERS |= {"read_text", "read_bytes", "ExcelFile", "getsize"}
CONTAINERS = {"DataFrame", "Series", "array", "asarray", "dict", "list", "tuple", "set", "zip", "concat", "from_dict"}
CONTAINERS |= {"from_records", "concatenate", "column_stack", "hstack", "vstack", "merge", "join", "format", "copy"}
CONTAINERS |= {"items", "values", "to_frame", "int", "float", "str", "Decimal", "StringIO", "BytesIO"}
ADDERS = {"append", "extend", "insert", "update", "assign", "write"}
ALTERNATIVES = {"max", "min", "sum", "maximum", "minimum", "fillna", "clip", "map", "apply", "transform", "agg"}
FALLBACKS = {"get", "setdefault", "where", "mask", "select", "full", "full_like", "replace"}
"""Their first argument says where, and the others say what."""
SEQUENCES = {"range", "arange", "linspace"}
SET_UP = {"zeros", "ones", "empty", "eye", "timedelta", "Timedelta", "DateOffset", "datetime", "date", "Timestamp"}
SET_UP |= {"compile", "Path", "default_rng", "RandomState", "Random"}
RESHAPES = {"rename", "melt", "set_axis", "add_prefix", "add_suffix", "stack", "unstack", "transpose", "pivot_table"}
LAYOUT = {"columns", "index", "name", "dtype", "axis", "key", "sep", "end", "on", "how", "orient", "ignore_index"}
"""Keyword arguments that give no cell its value."""


def _root(node: ast.expr) -> str | None:
    """Return the variable of which an expression such as `table.loc[0]` is a part, or None."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


@dataclass
class PythonTrace:
    """The sandbox's variables, after each step that `follow` was given."""

    rules: Rules
    query: Callable[[str, Mapping[str, Origin]], Origin]
    """Returns the origin of a query's result, given the names that it may use."""
    variables: Variables
    files: Variables = field(default_factory=dict)
    """What the agent wrote to files of its own, by path."""
    _functions: dict[str, Function] = field(default_factory=dict)
    _aliases: dict[str, str] = field(default_factory=dict)
    _control: Origin = NOTHING
    """What decides whether the current statement runs, and how often."""
    _printed: list[Origin] = field(default_factory=list)
    _returned: list[list[Origin]] = field(default_factory=list)

    def follow(self, code: str, succeeded: bool) -> Origin:
        """Return the origin of what a step printed. A step that failed may have stopped at any statement."""
        self._printed, self._returned, self._control = [], [], NOTHING
        statements = ast.parse(code).body
        for statement in statements:
            before = dict(self.variables)
            if statement is statements[-1] and isinstance(statement, ast.Expr):
                self._printed.append(self._value(statement.value))
            else:
                self._run([statement])
            if not succeeded:
                self._merge(before, together)
        return together(self._printed)

    def _merge(self, other: Variables, combine: Callable[[list[Origin]], Origin]) -> None:
        for name, origin in other.items():
            mine = self.variables.get(name, origin)
            self.variables[name] = origin if mine == origin else combine([mine, origin])

    def _branches(self, condition: Origin, *blocks: Sequence[ast.stmt]) -> None:
        """Follow blocks of which any one may run."""
        before, outer, ends = self.variables, self._control, []
        self._control = as_setting(outer, condition)
        for block in blocks:
            self.variables = dict(before)
            self._run(block)
            ends.append(self.variables)
        for end in ends[:-1]:
            self._merge(end, self.rules.mixed)
        self._control = outer

    def _run(self, statements: Iterable[ast.stmt]) -> None:
        for node in statements:
            match node:
                case ast.Assign(targets, value):
                    origin = self._value(value)
                    for target in targets:
                        self._assign(target, origin, value)
                case ast.AnnAssign(target, value=ast.expr() as value):
                    self._assign(target, self._value(value), value)
                case ast.AugAssign(target, operator, value):
                    self._assign(target, self._value(ast.BinOp(target, operator, value)))
                case ast.If(test, body, otherwise):
                    self._branches(self._value(test), body, otherwise)
                case ast.For(target, items, body, otherwise):
                    source = self._value(items)
                    self._bind_items(target, items, source)
                    self._loop(source, body, otherwise)
                case ast.While(test, body, otherwise):
                    self._loop(self._value(test), body, otherwise)
                case ast.Match(subject, cases):
                    self._branches(self._value(subject), *(case.body for case in cases), [])
                case ast.Try(body, handlers, otherwise, last):
                    self._branches(NOTHING, [*body, *otherwise], *(handler.body for handler in handlers))
                    self._run(last)
                case ast.With(items, body):
                    for item in items:
                        self._assign(item.optional_vars, self._value(item.context_expr))
                    self._run(body)
                case ast.FunctionDef(name):
                    self._functions[name] = node
                    self.variables.pop(name, None)
                case ast.ClassDef(body=body):
                    self._run(body)
                case ast.Return(ast.expr() as value) if self._returned:
                    self._returned[-1].append(self._controlled(self._value(value)))
                case ast.Expr(value):
                    self._value(value)

    def _loop(self, condition: Origin, body: Sequence[ast.stmt], otherwise: Sequence[ast.stmt]) -> None:
        for _ in range(2):
            self._branches(condition, body, [])
        self._run(otherwise)

    def _bind_items(self, target: ast.expr, items: ast.expr, source: Origin) -> None:
        """Bind a loop's variables. With `zip` and `enumerate`, each has an origin of its own."""
        match items, target:
            case ast.Call(ast.Name("zip"), lists), ast.Tuple(names) if len(lists) == len(names):
                for name, one in zip(names, lists, strict=True):
                    self._bind_items(name, one, self._value(one))
            case ast.Call(ast.Name("enumerate"), [one, *_]), ast.Tuple([position, name]):
                self._bind(position, Origin(source.data, shown=True))
                self._bind_items(name, one, self._value(one))
            case _:
                self._bind(target, together([source]))

    def _bind(self, target: ast.expr, origin: Origin) -> None:
        self.variables.update({node.id: origin for node in ast.walk(target) if isinstance(node, ast.Name)})

    def _controlled(self, origin: Origin) -> Origin:
        """Return a value as it is when the data decides whether it is used, as for the 1 of a counter."""
        if not self._control.data or together([origin]).data:
            return origin
        # Text, and a number that no formula explains, are constants even where a loop sets them.
        is_text = origin.text is not None and written_number(origin.text) is None
        if is_text or self.rules.unexplained(together([origin]).typed):
            return origin
        return self.rules.chosen(self._control, [origin])

    def _assign(self, target: ast.expr | None, origin: Origin, value: ast.expr | None = None) -> None:
        match target:
            case ast.Name(name):
                self.variables[name] = self._controlled(origin)
                self._aliases.pop(name, None)
                if isinstance(value, ast.Lambda):
                    self._functions[name] = value
                elif isinstance(value, ast.Name):
                    self._aliases[name] = value.id
            case ast.Tuple(targets) | ast.List(targets):
                values = value.elts if isinstance(value, ast.Tuple | ast.List) else []
                origins = list(map(self._value, values)) if len(values) == len(targets) else [origin] * len(targets)
                for inner, part in zip(targets, origins, strict=True):
                    self._assign(inner, part)
            case ast.Starred(inner):
                self._assign(inner, origin)
            case ast.Attribute(attr="columns" | "index" | "name" | "names"):
                pass
            case ast.Subscript(ast.Name(name), ast.Constant(str(key))) | ast.Attribute(ast.Name(name), key):
                old = self.variables.get(name, NOTHING)
                self._change(name, replace(old, parts={**old.parts, key: self._controlled(origin)}))
            case ast.Subscript(holder, place) if root := _root(holder):
                where = as_setting(self._control, self._value(place))
                old = self.variables.get(root, NOTHING)
                if where.data:
                    old = replace(old, parts={key: self.rules.chosen(where, [part]) for key, part in old.parts.items()})
                    rest = self.rules.chosen(where, [replace(old, parts={}), origin])
                    self._change(root, replace(rest, parts=old.parts))
                else:
                    self._change(root, together([old, origin]))
            case ast.Attribute(holder) if root := _root(holder):
                self._change(root, together([self.variables.get(root, NOTHING), origin]))

    def _change(self, name: str, origin: Origin) -> None:
        """Record a change in place, which the object's other names see too."""
        first = self._aliases.get(name, name)
        old = self.variables.get(name)
        same = [other for other in (first, *self._aliases) if self._aliases.get(other, other) == first]
        self.variables.update({other: origin for other in same if self.variables.get(other) == old}, **{name: origin})

    def _values(self, nodes: Iterable[ast.AST | None]) -> list[Origin]:
        return [self._value(node) for node in nodes if isinstance(node, ast.expr)]

    def _value(self, node: ast.expr) -> Origin:
        rules = self.rules
        match node:
            case ast.Constant(bool() | None):
                return NOTHING
            case ast.Constant(int(number) | float(number)):
                return rules.number(float(number), str(number))
            case ast.Constant(str(text)):
                return rules.string(text)
            case ast.Name(name) if name in self._functions and name not in self.variables:
                return self._call_own(self._functions[name], None, {})
            case ast.Name(name):
                return self.variables.get(name, NOTHING)
            case ast.Lambda():
                return self._call_own(node, None, {})
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, ast.Mult(), right) if _is_text(left) or isinstance(left, ast.List):
                return together([self._value(left), Origin(settings=as_setting(self._value(right)).settings)])
            case ast.BinOp(left, ast.Mod(), right) if _is_text(left):
                return self._value(right)
            case ast.BinOp(left, operator, right):
                first, second = self._value(left), self._value(right)
                if _is_text(left) or _is_text(right) or isinstance(right, ast.List):
                    joined = first.text + second.text if first.text and second.text else None
                    return replace(together([first, second]), text=joined)
                are_same = ast.dump(left) == ast.dump(right)
                return rules.arithmetic(OPERATORS.get(type(operator), "+"), first, second, are_same)
            case ast.Compare(left, _, others):
                return rules.compared(self._values([left, *others]))
            case ast.BoolOp(_, values):
                return rules.mixed(self._values(values))
            case ast.IfExp(test, body, otherwise):
                return rules.chosen(self._value(test), self._values([body, otherwise]))
            case ast.Attribute(holder, key):
                whole = self._value(holder)
                return whole.parts.get(key) or (Origin(together([whole]).data) if key in ("shape", "size") else whole)
            case ast.Subscript(holder, place):
                return self._item(self._value(holder), place)
            case ast.Dict(keys, values):
                entries = [
                    (self._value(key) if key else NOTHING, self._value(one))
                    for key, one in zip(keys, values, strict=True)
                ]
                named = {key.text: value for key, value in entries if key.text}
                rest = together(together([Origin(key.data), value]) for key, value in entries if not key.text)
                return replace(rest, parts=named)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.NamedExpr(target, value):
                self._assign(target, origin := self._value(value))
                return origin
            case ast.FormattedValue(value):
                return self._value(value)
            case ast.JoinedStr(values):
                pieces = self._values(values)
                text = "".join(UNKNOWN if piece.text is None else piece.text for piece in pieces)
                return replace(together(pieces), text=text)
            case ast.Yield(ast.expr() as value) | ast.YieldFrom(value) if self._returned:
                self._returned[-1].append(self._controlled(self._value(value)))
        return together(self._values(ast.iter_child_nodes(node)))

    def _item(self, whole: Origin, place: ast.expr) -> Origin:
        where = self._value(place)
        if where.text in whole.parts:
            return whole.parts[str(where.text)]
        if whole.data and _is_text(place):
            return replace(whole, parts={})
        if whole.data and isinstance(place, ast.List) and all(map(_is_text, place.elts)):
            return together(self._item(whole, name) for name in place.elts)
        if together([whole]).data:
            return replace(together([replace(whole, parts={}), as_setting(where)]), parts=whole.parts)
        return self.rules.chosen(where, [whole])

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Origin:
        outer, conditions = self.variables, []
        self.variables = dict(outer)
        for loop in node.generators:
            self._bind_items(loop.target, loop.iter, source := self._value(loop.iter))
            conditions += [source, *self._values(loop.ifs)]
        element = self._value(node.value if isinstance(node, ast.DictComp) else node.elt)
        self.variables = outer
        return self.rules.chosen(together(conditions), [element])

    def _call_own(
        self,
        function: Function,
        arguments: Sequence[Origin] | None,
        keywords: Variables,
        passed: Sequence[ast.expr] = (),
    ) -> Origin:
        """Return what one of the agent's functions returns. With no `arguments`, a library calls it on data."""
        if len(self._returned) >= MOST_DEPTH:
            return together(arguments or [])
        given, outer, control = function.args, self.variables, self._control
        names = [parameter.arg for parameter in (*given.posonlyargs, *given.args)]
        bound = dict.fromkeys(names, DATA if arguments is None else together(arguments))
        bound |= zip(reversed(names), reversed(self._values(given.defaults)), strict=False)
        bound |= {
            parameter.arg: self._value(default)
            for parameter, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
            if default
        }
        bound |= {
            rest.arg: together([*(arguments or []), *keywords.values()]) for rest in (given.vararg, given.kwarg) if rest
        }
        bound |= dict(zip(names, arguments or [], strict=False)) | keywords
        self.variables, self._control = outer | bound, NOTHING
        self._returned.append([])
        self._run(function.body if isinstance(function, ast.FunctionDef) else [ast.Return(function.body)])
        nodes = list(ast.walk(function))
        shared = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
        own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)} - shared
        changed = {name: origin for name, origin in self.variables.items() if name not in own and name not in bound}
        # A list or table that was passed in may have been filled.
        for name, argument in zip(names, passed, strict=False):
            if isinstance(argument, ast.Name) and name not in own:
                changed[argument.id] = self.variables.get(name, NOTHING)
        self.variables, self._control = outer | changed, control
        returned = self._returned.pop()
        return returned[0] if len(returned) == 1 else self.rules.mixed(returned)

    def _call(self, node: ast.Call) -> Origin:
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        arguments = self._values(node.args)
        keywords = {word.arg or "": self._value(word.value) for word in node.keywords}
        if name in self._functions and (isinstance(node.func, ast.Name) or name not in CONTAINERS | ADDERS):
            return self._call_own(self._functions[name], arguments, keywords, node.args)
        keywords = {word: origin for word, origin in keywords.items() if word not in LAYOUT}
        first = arguments[0] if arguments else NOTHING
        if name in ("print", "display"):
            self._printed += arguments
            return NOTHING
        if name in ("sql", "execute", "read_sql", "read_sql_query"):
            return self.query(first.text, self.variables | {UNKNOWN: first}) if first.text else DATA
        is_typed_file = any(word in ast.dump(one) for one in node.args[:1] for word in ("StringIO", "BytesIO"))
        if (name in READERS or name.startswith("read_")) and not is_typed_file:
            return self.files.get(first.text or "", DATA)
        if isinstance(node.func, ast.Lambda):
            return self._call_own(node.func, arguments, keywords)
        holder = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        receiver, root = self._value(holder), _root(holder)
        if receiver == NOTHING and root not in self.variables:
            return self._library_call(name, arguments, keywords)
        found = self._method(name, receiver, arguments, keywords)
        if name.startswith("to_") and first.text and name not in ("to_dict", "to_period"):
            self.files[first.text] = receiver
        is_in_place = (
            (name in ADDERS and name != "assign") or name in ("add", "fit", "setdefault") or "inplace" in keywords
        )
        if is_in_place and root in self.variables:
            old = self.variables[str(root)]
            self._change(str(root), found if isinstance(holder, ast.Name) else together([old, found]))
        return found

    def _method(self, name: str, receiver: Origin, arguments: list[Origin], keywords: Variables) -> Origin:
        given = [*arguments, *keywords.values()]
        if name == "assign":
            return replace(receiver, parts={**receiver.parts, **keywords})
        if name in ADDERS or (name == "add" and not together([receiver]).data):
            return together([receiver, *map(self._controlled, given[1:] if name == "insert" else given)])
        if name == "replace" and len(arguments) == 2 and not arguments[1].typed:
            return together([receiver, as_setting(*given)])
        if name in FALLBACKS and len(given) > 1:
            return self.rules.chosen(given[0], [receiver, *given[1:]])
        if name in ALTERNATIVES or name == "replace":
            return self.rules.mixed([receiver, *given]) if given else worked_out(receiver)
        if name in CONTAINERS | set(ARITHMETIC):
            return self._library_call(name, [receiver, *arguments], keywords)
        if together(given).data and not together([receiver]).data and name != "get":
            # The receiver is a model, a pattern or a generator, and its numbers set it up.
            receiver = as_setting(receiver)
        if together(given).data:
            return self.rules.called(receiver, given)
        settings = as_setting(*given)
        if receiver.data and name not in RESHAPES:
            return replace(together([replace(receiver, parts={}), settings]), parts=receiver.parts)
        return worked_out(receiver, settings)

    def _library_call(self, name: str, arguments: list[Origin], keywords: Variables) -> Origin:
        first, *others = [*arguments, *keywords.values()] or [NOTHING]
        whole = together([first, *others])
        if name == "dict" and not arguments:
            return Origin(parts=keywords)
        if name in CONTAINERS:
            return whole if others else first
        if name in SET_UP:
            return as_setting(whole)
        if name in SEQUENCES:
            return as_setting(whole) if whole.data else Origin(shown=whole.shown, bounds=whole.typed)
        if name == "len":
            return as_setting(whole) if whole.data else worked_out(Origin(shown=True, bounds=whole.bounds))
        if name in ARITHMETIC and others:
            return self.rules.arithmetic(ARITHMETIC[name], first, others[0])
        if name in FALLBACKS:
            return self.rules.chosen(first, others)
        if name in ALTERNATIVES:
            return worked_out(self.rules.mixed([first, *others]))
        if whole.data and not arguments:
            first, others = NOTHING, [first, *others]
        return self.rules.called(first, [as_setting(other) for other in others] if name == "round" else others)
