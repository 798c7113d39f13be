/** How long a question must have stood unchanged before it takes an answer. An earlier one was meant for something else. */
export const ANSWER_DELAY_MS = 600;
