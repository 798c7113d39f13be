import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { type CliSetupContext, readSettings } from './cli-setup.ts';

export const stringList = z.array(z.string()).optional();

/** The repository's settings, which are read only for what they forbid. A link out of the repository is not followed. */
export function readInProjects<Value>(
  { projects }: CliSetupContext,
  paths: string[],
  schema: z.ZodType<Value>,
  parse?: (text: string) => unknown,
): Value[] {
  return projects.flatMap(({ folder }) =>
    paths.flatMap((path) => readSettings(join(folder, path), schema, parse, folder) ?? []),
  );
}

/** Adds absolute (`//`) copies of rules such as `Read(/secret)`. In a flag, `/` would start at the CLI's folder. */
export function anchoredRules(context: CliSetupContext, rulesOf: (project: CliSetupContext) => string[]): string[] {
  const rules = context.projects.flatMap((project) =>
    rulesOf({ ...context, projects: [project] }).flatMap((rule) => [
      rule,
      rule.replace(/^((?:Read|Edit|Write)\w*\()\.?\/(?!\/)/i, (_, start: string) => `${start}/${project.inRoom}/`),
    ]),
  );
  return [...new Set(rules)];
}

export function forbidsReading(rules: string[]): boolean {
  return rules.some((rule) => /^(?:read|grep)/i.test(rule));
}

export function hasIgnoreFile({ projects, cwd }: CliSetupContext, files: string[]): boolean {
  const folders = [cwd, ...projects.map(({ inRoom }) => inRoom)];
  return folders.some((folder) => files.some((name) => existsSync(join(folder, name))));
}
