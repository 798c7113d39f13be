const TEST_FOLDER =
  /(?:^|\/)(?:[Tt]ests?|spec|e2e|cypress|testsuite|test[-_]?(?:data|utils?|helpers?)|(?:test[-_]?)?fixtures|goldens?|__(?:tests?|snapshots|mocks|fixtures)__|[\w.-]+[-_.][Tt]ests|\w+[a-z]Tests|(?:android|integration|common|jvm)Test|testFixtures)\//;

const TEST_NAMES = [
  // `total.test.ts`, `total_test.go`, `total_spec.rb`, `total.cy.js`, `total.test-d.ts`
  /[._-](?:tests?|unittest|spec|test-d|cy|e2e|SUITE)\.(?!json$|ya?ml$|md$|txt$|html$|toml$)\w+$/,
  // `test_total.py`, `test-total.js`, `test.js`, `tests.py`
  /^(?:tests?(?:[_-][^.]*)?|conftest)\.(?!json$|ya?ml$|md$|txt$|html$|toml$|log$)\w+$/,
  /(?:\w(?:Tests?|Spec|TestCase)|[a-z\d]IT|^Test[A-Z]\w*)\.(?:java|kt|scala|groovy|cs|fs|vb|php|swift|mm?|cpp|hs)$/,
  /\.(?:snap|ambr|golden|feature|bats|t|phpt|robot|tftest\.hcl|approved\.\w+|verified\.\w+)$/,
];

/** The line, from 0, at which a Rust file's own tests begin. */
export function inlineTestsAt(text: string): number | undefined {
  const at = text.search(/#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod \w+ \{|#\[(?:\w+::)?test\b/);
  return at < 0 ? undefined : text.slice(0, at).split('\n').length - 1;
}

/** Whether the build names such a test, and would fail without it. */
export function isListedInBuild(path: string): boolean {
  return /(?:^|\/)src\/.*\.rs$|\.(?:c|cc|cpp|cxx|h|hpp|mm?|zig|fs|hs)$/.test(path);
}

/** Whether a path is that of a test, a fixture or a snapshot, by the usual names. Prose beside the tests is none. */
export function isTestFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (/^(?:readme|changelog)\b/i.test(name) && !/fixtures|testdata/.test(path)) return false;
  return TEST_FOLDER.test(path) || TEST_NAMES.some((pattern) => pattern.test(name));
}
