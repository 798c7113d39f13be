// What CLIs and providers write in their errors. A driver reads a structured field first, where it has one.

export const CONTEXT_FULL = anyOf(
  /(?:prompt|input|conversation) (?:is )?too long|maximum context length|input token count.{0,40}exceeds/,
  /context[_ ]?(?:window|length|limit).{0,40}exceed/,
  /(?:exceed|reached|out of room).{0,40}context[_ ](?:window|length|limit)/,
  // One request is over the limit for a whole minute, so only a shorter one can pass.
  /request too large for.{0,200}tokens per min/,
);

/** Throttles whose words name a quota. */
export const NOT_A_QUOTA = /not your usage limit/i;

/** Quotas that do not return after the short wait that the same error may suggest. */
export const LASTING_QUOTA =
  /limit: ?0(?!\.?\d)|\bspend(?:ing)?[_ ](?:cap|limit)|daily quota|quota metric.{0,120}per day/i;

export const OUT_OF_QUOTA = anyOf(
  LASTING_QUOTA,
  /usage[_ ]?limit|(?:hit|reached) your (?!rate).{0,30}(?:limit|budget)|quota will reset|QUOTA_EXHAUSTED/,
  /insufficient[_ ](?:quota|(?:G1_)?credits|balance|funds)|credit balance|credits (?:are )?depleted/,
  /out of (?:credits|(?:extra )?usage)|(?:requires?|include) (?:usage credits|extra usage)/,
  /(?:usage credits|extra usage) (?:is |are )?required|usage allocation has been disabled/,
  // Not Google's "You exceeded your current quota", which it also says of a limit for each minute.
  /quota exceeded\. check your plan|with your ChatGPT plan, upgrade|current quota.{0,150}platform\.openai\.com/,
);

export const CLOUD_LOGIN = anyOf(
  /\b(?:AWS|Google Cloud|Azure|Foundry) (?:credentials|authentication).{0,30}(?:expired|invalid|failed)/,
  /(?:could not|failed to) load (?:the default |AWS |Google Cloud )?credentials|security token.{0,40}(?:expired|invalid)/,
);

export const BLOCKED_ACCOUNT = anyOf(
  /(?:organization|account) (?:has been|is) (?:disabled|suspended|deactivated|on hold)|disabled organization/,
  /organization has disabled|disabled for your org|not allowed for this organization|verify your account/,
);

/** Codex's words for a key that its provider's `env_key` names. */
export const MISSING_VARIABLE = /Missing environment variable: `(\w+)`/;

export const LOGGED_OUT = anyOf(
  /\b401\b|unauthenticated|not logged in|authentication (?:required|failed)|please run \/login|invalid_grant/,
  /api key (?:is |was )?(?:not valid|missing|expired|not found|reported as leaked)|(?:invalid|incorrect) api key/,
  /(?:oauth|access|refresh) token (?:has |was |is )?(?:been )?(?:expired|revoked|could not be refreshed)/,
  CLOUD_LOGIN,
  BLOCKED_ACCOUNT,
  MISSING_VARIABLE,
);

export const THROTTLED = anyOf(
  /\b429\b|rate.?limit|too many requests|overloaded|RESOURCE_EXHAUSTED|experiencing high load/,
  /at capacity|no capacity|exhausted your capacity|capacity (?:is )?(?:exceeded|unavailable)/,
);

export const CUT_OFF =
  /incomplete response returned|finish_reason: (?:content_filter|length)|output token maximum|max(?:imum)?[_ ](?:number of |model )?(?:turns|steps)\b/i;

export const FILTERED = /content[_ ]filter/;

export const REFUSED = anyOf(
  /invalid_request_error|INVALID_ARGUMENT|invalid[_ ](?:prompt|image)|bad ?request|unprocessable ?entity/,
  /(?:request|payload|entity)[_ ]too[_ ]large|content[_ ]?(?:management )?policy|usage policy|PROHIBITED_CONTENT/,
);

export const OUTAGE = anyOf(
  /internal ?server ?error|internal error encountered|bad gateway|gateway time-?out|service (?:is currently )?unavailable/,
  /\bE(?:CONN(?:RESET|REFUSED|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|(?:HOST|NET)UNREACH)\b|UND_ERR_|^terminated$/,
  /fetch failed|socket hang up|premature close|other side closed|connect timeout error|incomplete json segment|unable to connect|error sending request/,
  /connection (?:error|failed|lost|dropped|closed|reset|refused)|request timed out|stream disconnected/,
  /error while reading the server response|currently experiencing high demand|routing discovery failed/,
);

export const NO_SUCH_MODEL = anyOf(
  /model_?not_?found|(?:invalid|unknown|no such) model|issue with the selected model|requested entity was not found/,
  /\bmodels?\b(?:[ /]\S+)? (?:does not exist|(?:is |was )?not (?:found|supported|available))/,
);

export const BAD_CERTIFICATE =
  /SSL certificate|self.signed certificate|(?:verify|issuer|peer) (?:the first )?certificate|certificate (?:has expired|verif)|\bCERT_[A-Z]|UNABLE_TO_(?:VERIFY|GET_ISSUER)/i;

export const WRONG_REGION =
  /(?:location|region|territory) (?:is )?not supported|unsupported[_ ](?:country|region|location)|not available in your (?:country|region)/i;

/** Matches only a number that is given as a status, since a stack trace is full of such numbers. */
const STATUS = /(?:^|error: "?|status:? |code"?: ?|HTTP )([45]\d\d)\b/i;

/** The HTTP status that an error's words give. */
export function statusIn(message: string): number | undefined {
  return Number(STATUS.exec(message)?.[1]) || undefined;
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}
