import { spawn } from 'node:child_process';
import { readBody } from '../../../support/loopback.ts';
import type { Answer, Call } from '../front.ts';
import { GIT_ENV } from '../git.ts';
import { BOT, PASSWORD } from '../test-forge.ts';

/** Serves git's own protocol from the repositories under `root`. Anyone may read, and a push needs the password or, under any name, the token. */
export async function serveGit(root: string, token: string, { method, path, headers, body }: Call): Promise<Answer> {
  const login = atob(/^Basic (.*)/.exec(headers.authorization ?? '')?.[1] ?? '');
  if (path.endsWith('git-receive-pack') && login !== `${BOT}:${PASSWORD}` && login.split(':')[1] !== token)
    return { status: 401, headers: { 'www-authenticate': 'Basic realm="GitHub"' } };
  const [file, query = ''] = path.split('?');
  const env = {
    ...GIT_ENV,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: headers['git-protocol'],
    REMOTE_USER: BOT,
    REQUEST_METHOD: method,
    PATH_INFO: file,
    QUERY_STRING: query,
    CONTENT_TYPE: headers['content-type'],
    HTTP_CONTENT_ENCODING: headers['content-encoding'],
  };
  const child = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  child.stdin.on('error', () => {}).end(body);
  const output = await readBody(child.stdout);
  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...rest } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: Number.parseInt(Status, 10), headers: rest, body: output.subarray(end + 4) };
}
