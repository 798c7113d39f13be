// A middleware: hides e-mail addresses, and keeps out anything that is marked as confidential.

/** @type {import('roomful').Plugin} */
export default {
  middleware({ text }) {
    if (/\[confidential\]/i.test(text)) return { reject: 'It is marked as confidential.' };
    return { text: text.replace(/[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}/g, '(address hidden)') };
  },
};
