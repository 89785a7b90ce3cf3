// Typed text outlives a redraw of its form, a failed request and a reload. It is kept in this tab's sessionStorage.
const drafts = {
    FIELDS: '#question textarea, form[data-act] :is(textarea, input:not([type]))',

    getKey(formName, fieldName = '') {
        const header = document.querySelector('#header [data-user]');
        return header && JSON.stringify([header.dataset.user, formName, fieldName]);
    },
    getFieldKey(field) {
        return field.closest('#question') ? drafts.getKey('question') : drafts.getKey(field.form.dataset.act, field.name);
    },
    store(key, text) {
        try {
            if (key) sessionStorage.setItem(key, text);
        } catch {  // a pasted patch can exceed the storage quota
            sessionStorage.removeItem(key);
        }
    },
    restore() {
        for (const field of document.querySelectorAll(drafts.FIELDS)) {
            const key = drafts.getFieldKey(field);
            const text = key && sessionStorage.getItem(key);
            if (text && field.value !== text) drafts.fill(field, text);
        }
    },
    discard(formName, fieldName) {
        sessionStorage.removeItem(drafts.getKey(formName, fieldName));
    },
    returnSentQuestion() {
        const text = sessionStorage.getItem(drafts.getKey('sent question'));
        const field = document.querySelector('#question textarea');
        if (text && !field.value) drafts.fill(field, text);
    },
    fill(field, text) {
        field.value = text;
        field.dispatchEvent(new Event('input', {bubbles: true}));
    },
};

document.addEventListener('input', ({target}) => {
    if (target.matches(drafts.FIELDS)) drafts.store(drafts.getFieldKey(target), target.value);
});
