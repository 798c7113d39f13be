import { parse } from 'node:path';

/** Prints each measure's figures. A missed target is a result; only a measure that could not be taken fails the run. */
export const reporter = {
  onTestCaseResult(test) {
    if (test.result().state === 'skipped') return;
    const seconds = Math.round(test.diagnostic().duration / 1000);
    console.log(`\n${parse(test.module.moduleId).name}: ${test.name} (${seconds} s)`);
    for (const { name, value, target, met } of test.meta().figures ?? []) {
      const verdict = target ? `${target.padEnd(24)} ${met ? 'met' : 'MISSED'}` : '';
      console.log(`  ${name.padEnd(58)} ${value.padEnd(20)} ${verdict}`.trimEnd());
    }
    show(test.result().errors);
  },
  onTestRunEnd(modules, errors) {
    show([...modules.flatMap((module) => module.errors()), ...errors]);
    const figures = modules.flatMap((module) => [...module.children.allTests()].flatMap((t) => t.meta().figures ?? []));
    const judged = figures.filter(({ target }) => target);
    console.log(`\n${judged.filter(({ met }) => met).length} of ${judged.length} targets met.`);
  },
};

function show(errors = []) {
  for (const error of errors) console.error(`  Could not be measured: ${error.stack ?? error.message}`);
}
