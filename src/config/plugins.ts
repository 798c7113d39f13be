import { existsSync } from 'node:fs';
import { isFolder } from '../base/paths.ts';
import type { Config } from './config.ts';
import type { YamlFile } from './yaml-file.ts';

export function resolvePlugins(yaml: YamlFile, written: string[]): Config['plugins'] {
  const files = written.map((path) => yaml.resolve(path));
  for (const [index, file] of files.entries()) {
    if (!existsSync(file) || isFolder(file)) {
      yaml.onRead(file);
      yaml.report(['plugins', index], `names ${file}, which is not a file. Give the path of an ES module.`);
    } else if (files.indexOf(file) < index) yaml.report(['plugins', index], 'is listed twice. Remove one.');
  }
  return files.length > 0 ? files : undefined;
}
