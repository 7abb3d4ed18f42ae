debugging code is pointed out, and still written:
  steps:
    - write: {path: cart.test.ts, content: "console.log(cart)\n"}
    - write: {path: total.ts, content: "logger.info(total)\n"}
      expect: {model_lacks: You left debugging code}
    - write: {path: cart.ts, content: "console.log(cart)\n"}
      expect: {model_sees: You left debugging code in cart.ts, files: {cart.ts: console.log}}
