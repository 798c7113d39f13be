import { isExistingFile } from '../../base/paths.ts';

/** The files that the user's hooks and key helpers name. A hook that is missing would let through what it guards. */
export function hookPrograms(
  { hooks, apiKeyHelper, awsCredentialExport }: Record<string, unknown>,
  home: string,
): string[] {
  const words = JSON.stringify([hooks, apiKeyHelper, awsCredentialExport]).match(PATH_WORD) ?? [];
  return words.map((word) => word.replace(/^(?:~|\$HOME)/, home)).filter(isExistingFile);
}

const PATH_WORD = /(?<![\w./])(?:~|\$HOME)?\/[^\s"'\\;|&)]+/g;
