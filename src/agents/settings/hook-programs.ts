import { existsSync, statSync } from 'node:fs';

/** The files that the user's hooks and key helpers name. A hook that is missing would let through what it guards. */
export function hookPrograms(
  { hooks, apiKeyHelper, awsCredentialExport }: Record<string, unknown>,
  home: string,
): string[] {
  const words = JSON.stringify([hooks, apiKeyHelper, awsCredentialExport]).match(PATH_WORD) ?? [];
  const paths = words.map((word) => word.replace(/^(?:~|\$HOME)/, home));
  return paths.filter((path) => existsSync(path) && statSync(path).isFile());
}

const PATH_WORD = /(?<![\w./])(?:~|\$HOME)?\/[^\s"'\\;|&)]+/g;
