import { text } from 'node:stream/consumers';
import { exit, isLoggedOut, play, print } from './stage.mjs';

if (isLoggedOut()) await exit(1, 'Not logged in');

const unasked = () => ({ allowed: true });
const { done } = play(await text(process.stdin), undefined, {
  say: (pieces) => pieces.forEach(print),
  tool: (title) => process.stderr.write(`$ ${title}\n`),
  command: unasked,
  edit: unasked,
  noise: () => process.stderr.write('A new version is available\n'),
});
const { fail } = await done;
await (fail ? exit(1, `Request failed: ${fail}`) : exit(0));
