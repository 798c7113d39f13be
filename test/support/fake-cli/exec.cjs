const { text } = require('node:stream/consumers');
const { exit, isLoggedOut, play, print } = require('./common.cjs');

if (isLoggedOut()) void exit(1, 'Not logged in');
else void takeTurn();

async function takeTurn() {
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
}
