import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';

// The readers name every kind and field of the SDKs' types, so one that an upgrade adds is a type error.
test("every block, element, attachment, component, file and message kind in the SDKs' types has a reader", async () => {
  const project = join(import.meta.dirname, 'tsconfig.readers.json');
  const { all, exitCode } = await execa('tsc', ['-p', project], { preferLocal: true, all: true, reject: false });
  expect({ all, exitCode }).toEqual({ all: '', exitCode: 0 });
});
