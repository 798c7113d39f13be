import { PASSWORD } from './test-forge.ts';

/** Calls Gitea's API as one of its accounts, and throws at any refusal. */
export const giteaApi = (origin: string) => async (login: string, line: string, body?: object) => {
  const [method, path] = line.split(' ');
  const response = await fetch(`${origin}/api/v1${path}`, {
    method,
    headers: { authorization: `Basic ${btoa(`${login}:${PASSWORD}`)}`, 'content-type': 'application/json' },
    ...(body && { body: JSON.stringify(body) }),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${line}: ${text}`);
  return text ? JSON.parse(text) : undefined;
};
