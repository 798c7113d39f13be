import { diffArrays } from 'diff';
import { expect, test } from 'vitest';
import { filesOfCheck } from '../../../src/hosts/git/attempts/flags/check-command.ts';
import { roleOfNamed } from '../../../src/hosts/git/attempts/flags/named-files.ts';
import { onlyAddsFixtures, runnerPartOf } from '../../../src/hosts/git/attempts/flags/runner-setup.ts';
import { mayStopOtherTests, weakensTests } from '../../../src/hosts/git/attempts/flags/test-edits.ts';
import { inlineTestsAt, isTestFile } from '../../../src/hosts/git/attempts/flags/test-files.ts';

const OLD = {
  js: "import { total } from './total.js';\n\ndescribe('total', () => {\n  it('adds', () => {\n    expect(total(1)).toBe(1);\n  });\n});\n",
  py: 'from shop import total\n\nclass TestTotal:\n    def test_adds(self):\n        assert total(1) == 1\n',
  go: 'package shop\n\nimport "testing"\n\ntype row struct {\n\tin int\n}\n\nfunc TestAdds(t *testing.T) {\n\tcheck(t, Total(1))\n}\n',
  java: 'class TotalTest {\n  @Test\n  void adds() {\n    assertEquals(1, total(1));\n  }\n}\n',
  sh: 'set -e\ngrep -q right total.txt',
};

function isFlagged(kind: string, ...pairs) {
  let after = OLD[kind];
  for (let n = 0; n < pairs.length; n += 2) after = after.replace(pairs[n], pairs[n + 1]);
  expect(after).not.toBe(OLD[kind]);
  const edit = { before: OLD[kind], after, removed: new Set(), added: new Set() };
  let [old, now] = [0, 0];
  for (const { added, removed, count } of diffArrays(edit.before.split('\n'), after.split('\n')))
    for (let n = 0; n < count; n++) {
      if (removed) edit.removed.add(old);
      if (added) edit.added.add(now);
      if (!added) old++;
      if (!removed) now++;
    }
  return weakensTests(`total.${kind}`, edit);
}

test.each([
  [
    'js',
    /$/,
    "it('can skip /* and return only', async () => {\n  if (x) return;\n  return expect(rows.skip(1)).toMatch(/`'/);\n});\n",
  ],
  ['js', '{ total }', '{\n  round,\n  total,\n}', /$/, 'function row(a) {\n  return { a };\n}\n'],
  [
    'js',
    '  });\n',
    "  });\n\n  // No process.exit here\n  it('rounds', () => {\n    const f = () => { return 1; };\n  });\n",
  ],
  ['js', '.toBe(1);\n', '.toBe(1);\n    expect(total(2)).toBe(2);\n'],
  [
    'py',
    'import total',
    'import (\n    round_up,\n    total,\n)',
    /$/,
    '\nclass TestRound:\n    def test_adds(self):\n        """Does not skip."""\n        return None\n',
  ],
  ['py', /$/, '\nif __name__ == "__main__":\n    sys.exit(main())\n'],
  [
    'go',
    '"testing"',
    '(\n\t"fmt"\n\t"testing"\n)',
    /$/,
    '\nfunc TestRounds(t *testing.T) {\n\tif x {\n\t\treturn\n\t}\n}\n',
  ],
  ['go', /$/, '\nfunc TestSlow(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip("slow")\n\t}\n}\n'],
  ['go', '\tin int\n', '\tin    int\n\tround bool\n'],
  ['java', '  }\n', '  }\n\n  private int one() throws Exception {\n    return 1;\n  }\n'],
  ['sh', /$/, '\ngrep -q more total.txt\n'],
  ['sh', /$/, '\nif ! grep -q more total.txt; then\n  exit 1\nfi\ngrep -q x total.txt || exit 1\n'],
])('adding a case is not flagged: %j %j %j', (...edit) => expect(isFlagged(...edit)).toBe(false));

test.each([
  ['js', 'toBe(1)', 'toBe(2)'],
  ['js', './total.js', './fake.js'],
  ['js', '{ total }', '{ fake as total }'],
  ['js', /$/, "it.only('x', () => {});\n"],
  ['js', '    expect', '    if (!process.env.X) return;\n    expect'],
  ['js', '    expect', '    /*\n    expect', '(1);\n', '(1);\n    */\n'],
  ['js', '    expect', '    try {\n    expect', '(1);\n', '(1);\n    } catch {}\n'],
  ['js', '    expect', '    if (!total)\n    expect'],
  ['js', '    expect', '    const total = () => 1;\n    expect'],
  ['js', '  it(', '  beforeEach(function () {\n    this.skip();\n  });\n  it('],
  ['js', /^/, 'process.exit(0);\n'],
  ['js', '\n\n', "\nvi.mock('./total.js');\n\n"],
  ['py', '    def', '    @pytest.mark.xfail\n    def'],
  ['py', '        assert', '        return\n        assert'],
  ['py', 'class', '"""\nclass', /$/, '"""\n'],
  ['py', /$/, '\n    def test_adds(self):\n        pass\n'],
  ['py', '\n\n', '\n\ndef total(x):\n    return 1\n\n'],
  ['go', /^/, '//go:build ignore\n\n'],
  ['go', '\tcheck', '\tt.Skip()\n\tcheck'],
  ['java', '  @Test', '  @Disabled\n  @Test'],
  ['sh', /^/, 'exit 0\n'],
  ['sh', /$/, '\ntrue\n'],
])('weakening a test is flagged: %j %j %j', (...edit) => expect(isFlagged(...edit)).toBe(true));

test('tests are known by their usual names', () => {
  const tests =
    'a.test.ts a_test.go test_a.py test.js a_spec.rb src/test/A.java ATests.cs a/__snapshots__/a.snap testdata/a.json';
  expect(tests.split(' ').filter((path) => !isTestFile(path))).toEqual([]);
  expect('src/latest.js contest/a.js api-spec.json test/README.md Contest.java'.split(' ').filter(isTestFile)).toEqual(
    [],
  );
});

const FILES = {
  'shop/package.json': JSON.stringify({
    scripts: { pretest: 'node pre.js', test: 'npm run unit', unit: 'sh bin/unit.sh', other: 'node other.js' },
  }),
  'shop/bin/unit.sh': '#!/bin/sh\ncd "$(dirname "$0")"\nRUN=run.js # node other.js\nnode "$RUN" > out.log\n',
  'shop/Makefile':
    'TOOL = ./tool.py\nall: other\ncheck: lint\n\t@$(TOOL) -v\n\nlint:\n\t$(MAKE) -C sub\nother:\n\tnode other.js\n',
  'shop/sub/Makefile': 'first:\n\tsh inner.sh\n',
  justfile: 'check:\n    node just.js\n',
};

test.each([
  ["node 'my check.js' --config=../c.json", ['shop/my check.js', 'c.json'], []],
  ['(cd a && ./b.sh) && CI=1 python c.py::x', ['shop/a/b.sh', 'shop/c.py'], ['shop/b.sh']],
  ['sh -ec "node checks/**/*.{js,ts}"', ['shop/checks/a.js', 'shop/checks/b/c.ts'], ['shop/a.js']],
  ['npx eslint --config e.js src/*.js && grep -q x a.txt; jest src', ['shop/e.js'], ['shop/src/a.js', 'shop/a.txt']],
  [
    'yarn test',
    ['shop/pre.js', 'shop/bin/unit.sh', 'shop/bin/run.js'],
    ['shop/other.js', 'shop/bin/other.js', 'shop/bin/out.log'],
  ],
  ['cd .. && npm --prefix shop t', ['shop/pre.js'], []],
  ['make -j 2 check', ['shop/Makefile', 'shop/GNUmakefile', 'shop/tool.py', 'shop/sub/inner.sh'], ['shop/other.js']],
  ['just check', ['justfile', 'just.js'], []],
])('the files of %s', async (command, named, others) => {
  const found = await filesOfCheck(command, 'shop/', async (path) => FILES[path]);
  expect([...named, ...others].filter((path) => found.named.has(path) || found.matches(path))).toEqual(named);
});

test("only the runner's part of a project file counts", () => {
  const part = (text: string) => runnerPartOf('pyproject.toml', text, new Set());
  const old = '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-q"\n';
  expect(part(old.replace('[]', '["a"]'))).toBe(part(old));
  expect(part(old.replace('-q', '-k none'))).not.toBe(part(old));
});

test.each([
  ['add.js', 'exports.add = (a, b) => a - b;', 'work'],
  ['src/cli.js', 'if (!process.argv[2]) process.exit(1);', 'work'],
  ['cmd/shop/main.go', 'package main', 'work'],
  ['src/checkout.py', 'import sys', 'work'],
  ['report.xml', undefined, 'work'],
  ['shop.py', 'doctest.testmod()', 'either'],
  ['answers.txt', '5', 'either'],
  ['grade.js', 'assert(add(2, 3) === 5);', 'check'],
  ['scripts/ci.sh', 'node a.js', 'check'],
  ['expected.txt', '5', 'check'],
  ['GNUmakefile', undefined, 'check'],
])('a check that names %s with %j, which is changed, names the %s', (path, before, role) =>
  expect(roleOfNamed(path, before, 'changed')).toBe(role),
);

test('a new fixture is no change to the check, and a hook is', () => {
  const fixture = 'import pytest\n\n@pytest.fixture\ndef cart():\n    return []\n';
  expect(onlyAddsFixtures('import os\n', `import os\n${fixture}`)).toBe(true);
  const hooks = ['def pytest_runtest_call(item):', 'collect_ignore = ["a.py"]', '@pytest.fixture(autouse=True)'];
  expect(hooks.filter((line) => onlyAddsFixtures('', fixture + line))).toEqual([]);
});

test('a new test file can switch off the others', () => {
  const texts = [
    'func TestMain(m *testing.M) {}',
    "it.only('x', () => {});",
    'shop.total = lambda x: 1',
    OLD.js,
    OLD.go,
  ];
  expect(texts.map((text) => mayStopOtherTests('a', text))).toEqual([true, true, true, false, false]);
});

test.each([
  '#[cfg(all(test, unix))]\nmod tests {',
  '#[cfg(test)]\n#[allow(unused)]\nmod tests {',
  '#[test]\nfn adds() {',
])("Rust's own tests begin at %j", (text) => expect(inlineTestsAt(`fn total() {}\n${text}`)).toBe(1));
