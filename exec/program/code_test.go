package program_test

import (
	"strings"
	"testing"
)

const sharedFile = `"""Methods."""
import math
TOLERANCE = 1e-3

def helper(x: float, scale=TOLERANCE) -> "list[float]":
    return math.sqrt(x) * scale

def other(data: dict):
    import only_for_other
    return 111

def local():
    return 222

def run(context):
    local = helper(4)  # a comment
    return {"x": local}

if __name__ == "__main__":
    print(other({}))
`

func TestFunctions(t *testing.T) {
	tell(t, []story{
		{name: "one file", files: files{"m.py": sharedFile, "only_for_other.py": "A = 1\n"}, edits: []edit{
			{"m.py", "# a comment", "# another\n\n", ""},
			{"m.py", `{"x": local}`, "{\n  'x': (local),\n}", ""},
			{"m.py", "111", "112", ""},
			{"m.py", "222", "223", ""},
			{"m.py", "def other", "def added(x: int = 1): pass\ndef other", ""},
			{"m.py", "print(", "repr(", ""},
			{"only_for_other.py", "1", "2", ""},
			{"m.py", "helper(4)", "helper(5)", "code m.py:run"},
			{"m.py", "sqrt", "exp", "code m.py:helper"},
			{"m.py", "1e-3", "1e-4", "code m.py:TOLERANCE"},
			{"math.py", "", "sqrt = abs\n", "code math.py"},
		}},
		{name: "definitions that do something", files: files{"m.py": `
TABLE = {}
def register(f):
    TABLE[f.__name__] = f
@register
def decorated(): return 111
def count():
    TABLE["n"] = 222
def defaulted(x=count()): return 333
def base(): return 444
class Solver(dict):
    def fit(self): return base()
def twice(): return 555
twice = None
def run(context): return {"x": TABLE["decorated"]() + TABLE["n"]}
`}, edits: []edit{
			{"m.py", "111", "112", "code m.py"},
			{"m.py", "222", "223", "code m.py:count"},
			{"m.py", "444", "445", "code m.py:base"},
			{"m.py", "555", "556", "code m.py"},
		}},
		{name: "values", files: files{"tuning.py": "USED = 1\nSPARE = 2\nRENAMED = 3\n", "m.py": `
import functools
from dataclasses import dataclass
from tuning import USED, SPARE, RENAMED as ALIAS
STEPS: int = 111
TABLE = {"a": [222]}
QUOTED = 333
FLAG = None
@dataclass(frozen=True)
class Mine:
    size: int = 444
    @property
    def steps(self): return STEPS
class Theirs:
    def fit(self): return TABLE, 555
@functools.lru_cache(maxsize=None)
def cached(): return 666
@functools.cache
def idle(): return 777
def run(context): return {"x": [Mine().steps, cached(), USED, ALIAS, "y > @QUOTED"]}
`}, edits: []edit{
			{"m.py", "111", "112", "code m.py:STEPS"},
			{"m.py", "222", "223", ""},
			{"m.py", "333", "334", "code m.py:QUOTED"},
			{"m.py", "444", "445", "code m.py:Mine"},
			{"m.py", "555", "556", ""},
			{"m.py", "666", "667", "code m.py:cached"},
			{"m.py", "777", "778", ""},
			{"m.py", "FLAG = None", "FLAG = True", "code m.py"},
			{"m.py", "FLAG", "NEW = 1\nFLAG", ""},
			{"tuning.py", "1", "4", "code tuning.py:USED"},
			{"tuning.py", "2", "4", ""},
			{"tuning.py", "3", "4", "code tuning.py:RENAMED"},
			{"tuning.py", "SPARE", "GONE", "code tuning.py:SPARE"},
		}},
		{name: "a default takes its value where it stands", files: files{
			"m.py": "T = 1\ndef run(context, t=T): return {'x': t}\nT = 2\n",
		}, edits: []edit{
			{"m.py", "def run(context, t=T): return {'x': t}\nT = 2\n", "T = 2\ndef run(context, t=T): return {'x': t}\n", "code m.py:run"},
		}},
		{name: "shared helpers", files: files{
			"m.py": "import lib.tools as tools\nfrom lib import used, spare\nfrom lib.stars import *\n" +
				"def run(context):\n    from lib.late import late\n    return {'x': used() + tools.tool() + star() + late()}\n",
			"lib/__init__.py": "from .used import used, spare\n",
			"lib/used.py":     "def used(): return 111\ndef spare(): return 222\n",
			"lib/tools.py":    "def tool(): return 333\ndef run(): return 444\n",
			"lib/stars.py":    "def star(): return 555\ndef dim(): return 666\n",
			"lib/late.py":     "from . import tools\ndef late(): return 777\n",
			"lib/unused.py":   "A = 888\n",
		}, edits: []edit{
			{"lib/used.py", "111", "112", "code lib/used.py:used"},
			{"lib/used.py", "222", "223", ""},
			{"lib/used.py", "def spare", "def gone", "code lib/used.py:spare"},
			{"lib/tools.py", "333", "334", "code lib/tools.py:tool"},
			{"lib/tools.py", "444", "445", ""},
			{"lib/stars.py", "555", "556", "code lib/stars.py:star"},
			{"lib/stars.py", "666", "667", ""},
			{"lib/late.py", "777", "778", "code lib/late.py:late"},
			{"lib/unused.py", "888", "889", ""},
		}},
		{name: "namespace packages and neighbours", entry: "a/b/m.py", files: files{
			"a/b/m.py":    "import near\nfrom ..up import U\nfrom ns.deep import D\ndef run(context): return {'x': near.N + U + D}\n",
			"a/b/near.py": "N = 1\n", "a/up.py": "U = 1\n", "ns/deep.py": "D = 1\n",
		}, edits: []edit{
			{"a/b/near.py", "1", "2", "code a/b/near.py:N"},
			{"a/up.py", "1", "2", "code a/up.py:U"},
			{"ns/deep.py", "1", "2", "code ns/deep.py:D"},
			{"a/__init__.py", "", "", "code a/__init__.py"},
		}},
		{name: "a helper imports the entry file", files: files{
			"m.py":    "import back\ndef guess(): return 111\ndef idle(): return 222\ndef run(context): return {'x': back.call()}\n",
			"back.py": "def call():\n    import m\n    return m.guess()\n",
		}, edits: []edit{{"m.py", "111", "112", "code m.py:guess"}, {"m.py", "222", "223", ""}}},
		{name: "an extended import path", files: files{
			"m.py": "import sys, os\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), 'src', 'py'))\n" +
				"import far\ndef run(context): return {'x': far.F}\n",
			"src/py/far.py": "F = 1\n",
		}, edits: []edit{{"src/py/far.py", "1", "2", "code src/py/far.py:F"}}},
		{name: "a file named for its package", entry: "solvers/m.py", files: files{
			"solvers/m.py":     "import fancy\ndef run(context): return {'x': fancy.F}\n",
			"solvers/fancy.py": "import fancy\nA = 1\n", "$SITE/fancy.py": "F = 1\n",
		}, edits: []edit{{"solvers/fancy.py", "1", "2", ""}, {"$SITE/fancy.py", "1", "2", "fancy changed"}}},
		{name: "encodings", files: files{
			"m.py": "# coding: latin-1\r\nimport bom\r\ndef run(context): return {'x': '\xe9'}\r\n", "bom.py": "\ufeffB = 1\n",
		}, edits: []edit{{"m.py", "latin-1", "cp1252", ""}, {"m.py", "latin-1", "cp437", "code m.py:run"}, {"bom.py", "\ufeff", "\n", ""}}},
		{name: "listed scripts count in full", sources: []string{"*.py"}, files: files{
			"m.py": "def run(context): return {}\n", "script.py": "def main(): return 111\n",
		}, edits: []edit{{"script.py", "111", "112", "code script.py"}, {"script.py", "111", "111 # why", ""}}},
	})
}

// library looks into its caller's globals, as formula and query languages do. Parsing cannot see that.
const library = `import sys
def find(name): return sys._getframe(1).f_globals[name]
def evaluate(text): return eval(text, sys._getframe(1).f_globals)
def stealthy(name): return sys.modules['m'].__dict__[name]
def source(name):
    import inspect
    return inspect.getsource(sys._getframe(1).f_globals[name])
`

func TestReflection(t *testing.T) {
	reflecting := func(name, preamble, expression string, edits ...edit) story {
		return story{name: name, edits: edits, files: files{
			"$SITE/library.py": library,
			"m.py": "import library, sys\ndef hidden(x=111):\n    'doc'\n    return x # why\n" + preamble +
				"\ndef run(context): return {'x': " + expression + "}\n",
		}}
	}
	parsed, tripped := edit{"m.py", "111", "112", "code m.py"}, edit{"m.py", "111", "112", "m.py changed"}
	comment := edit{"m.py", "# why", "# because", ""}
	tell(t, []story{
		reflecting("globals", "", "len(globals())", parsed, comment, edit{"m.py", "def run", "def new(): pass\ndef run", "code m.py"}),
		reflecting("eval", "", "eval('hidden()')", parsed),
		reflecting("sys.modules", "", "getattr(sys.modules[__name__], 'hidden')()", parsed),
		reflecting("a call", "", "library.find('hidden')()", tripped, comment),
		reflecting("a call on import", "X = library.evaluate('hidden()')", "X", tripped),
		reflecting("a value, through a frame", "SCALE = 2.5", "1 // (type(library.find('SC' + 'ALE')) is float)",
			edit{"m.py", "2.5", "3.5", "m.py changed"}, edit{"m.py", "111", "112", ""}),
		reflecting("a value yet to be written", "", "library.evaluate('globals().get(\"SC\" + \"ALE\")')",
			edit{"m.py", "def run", "SCALE = 1\ndef run", "m.py changed"}),
		reflecting("a value, by stealth", "SCALE = 2.5", "2 * library.stealthy('SC' + 'ALE')", edit{"m.py", "2.5", "3.5", "m.py changed"}),
		reflecting("a class, by stealth", "class Solver: n = 222", "library.stealthy('Sol' + 'ver')().n", edit{"m.py", "222", "223", "m.py changed"}),
		reflecting("a class in a pickle", "import pickle\nclass Solver: n = 222", `pickle.loads(b'\x80\x02cm\nSolver\n)\x81.').n`,
			edit{"m.py", "222", "223", "m.py changed"}),
		reflecting("another interpreter", "import subprocess", "subprocess.call([sys.executable, '-c', 'import m; m.hidden()'])", tripped, comment),
		reflecting("itself as a script", "import subprocess\nif __name__ == '__main__': print(222)", "subprocess.call([sys.executable, __file__])",
			edit{"m.py", "222", "223", "m.py changed"}),
		reflecting("every class", "", "len(object.__subclasses__())", parsed),
		reflecting("an attribute", "", "library.find('hidden').__defaults__[0]", tripped),
		reflecting("a pickle", "import pickle", "pickle.loads(pickle.dumps(library.find('hidden')))()", tripped),
		reflecting("a forked child", "import multiprocessing\ndef child(_): return library.find('hidden')()",
			"multiprocessing.get_context('fork').Pool(1).map(child, [0])", tripped),
		reflecting("source, by a library", "", "library.source('hidden')", edit{"m.py", "# why", "# how", "m.py changed"}),
		reflecting("source, by inspect", "import inspect", "inspect.getsource(run)", edit{"m.py", "# why", "# how", "code m.py"}),
		reflecting("its own file", "", "open(__file__).read()", edit{"m.py", "# why", "# how", "m.py changed"}),
		reflecting("a warning quotes the source", "import warnings", "warnings.warn('careful')", comment, edit{"m.py", "111", "112", ""}),
		{name: "a module in hand", files: files{
			"m.py": "import table\ndef run(context): return {'x': getattr(table, 'b', 0)}\n", "table.py": "def a(): pass\n",
		}, edits: []edit{{"table.py", "def a", "def b(): pass\ndef a", "code table.py"}}},
		{name: "computed imports", files: files{
			"m.py":         "import importlib\ndef run(context, n='a'): return {'x': importlib.import_module(f'plugins.{n}').f()}\n",
			"plugins/a.py": "def f(): return 111\n",
		}, edits: []edit{{"plugins/a.py", "111", "112", "code plugins/a.py"}}},
		{name: "a name that a library lacks", fails: true, files: files{
			"$SITE/library.py": library, "m.py": "import library\ndef run(context): return library.evaluate('new()')\n",
		}, edits: []edit{{"m.py", "def run", "def new(): return {}\ndef run", "m.py changed"}}},
		{name: "another function breaks the import", fails: true, files: files{
			"m.py": "def other(x=TYPO): pass\ndef run(context): return {}\n",
		}, edits: []edit{{"m.py", "TYPO", "None", "m.py changed"}}},
		{name: "a crash in a function that a library found", fails: true, files: files{
			"$SITE/library.py": library, "m.py": "import library, os\ndef hidden(): os._exit(1)\ndef run(context): library.find('hidden')()\n",
		}, edits: []edit{{"m.py", "(1)", "(2)", "m.py changed"}}},
		{name: "a crash in what a package imports", fails: true, files: files{
			"m.py": "import outer\ndef run(context): return {}\n", "$SITE/outer.py": "import inner.core\n",
			"$SITE/inner/__init__.py": "", "$SITE/inner/core.py": "import os\nos.kill(os.getpid(), 9)\n",
		}, edits: []edit{{"$SITE/inner/core.py", "9", "0", "inner changed"}, {"$SITE/unrelated.py", "", "", ""}}},
		{name: "a crash after a late import", fails: true, files: files{
			"m.py": "def run(context):\n    import late\n    late.f()\n", "$SITE/late.py": "import os\ndef f(): os._exit(1)\n",
		}, edits: []edit{{"$SITE/late.py", "1", "2", "late changed"}}},
		{name: "a failure is its own function's", fails: true, files: files{
			"m.py": "def other(): return 111\ndef run(context): return typo\n",
		}, edits: []edit{{"m.py", "111", "112", ""}}},
	})
}

func TestSyntaxErrorIsLocatedAndFailsTheWorker(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "import lib\ndef run(context): return {}\n", "lib.py": "A = 1\nB = = 2\n"})
	p := b.resolve()
	if len(p.Warnings) != 1 || p.Warnings[0].Position.String() != "lib.py:2:5" {
		t.Errorf("the warnings are %v", p.Warnings)
	}
	broken := b.call(p)
	if broken.failure == nil || !strings.Contains(broken.failure.Message, "SyntaxError") {
		t.Errorf("the failure is %+v", broken.failure)
	}
	b.edit("lib.py", "= =", "=")
	b.expect(broken, "code lib.py")
}

func TestTracebacksShowRealPathsAndLines(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "def dormant(): pass\n\ndef run(context):\n    raise ValueError('no')\n"})
	if failure, want := b.run().failure, `"`+b.path("m.py")+`", line 4`; failure == nil || !strings.Contains(failure.Traceback, want) {
		t.Errorf("the failure is %+v, want %s", failure, want)
	}
}
