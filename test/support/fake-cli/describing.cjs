// How every stand-in for an agent answers the prompt for a commit's text, unless a test has scripted that.
const COMMIT_MESSAGE = 'Make the change that was asked for';
const PULL_TITLE = 'The change that was asked for';
const PULL_SUMMARY = 'This changes the files as was asked.';

const ANSWERS = {
  'commit-message': COMMIT_MESSAGE,
  'pull-request-title': PULL_TITLE,
  'pull-request-summary': PULL_SUMMARY,
};

const isDescribingPrompt = (prompt) => prompt.includes('Roomful needs the text that describes it');

/** Fills in the parts that the prompt asks for. */
const describingReply = (prompt) =>
  Object.entries(ANSWERS)
    .flatMap(([tag, text]) => (prompt.includes(`<${tag}>`) ? `<${tag}>\n${text}\n</${tag}>` : []))
    .join('\n');

module.exports = { COMMIT_MESSAGE, PULL_TITLE, PULL_SUMMARY, isDescribingPrompt, describingReply };
