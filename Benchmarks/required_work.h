// What the format and the locking rules add to the bare calls, done in the plainest way: the cipher, its nonces,
// two locks, the shared state and the anchor. There is still no JSON, catalog or audit log. bare_calls.c does
// this work if it is compiled with REQUIRED_WORK.
#ifdef REQUIRED_WORK
#include <openssl/evp.h>
#include <sys/random.h>

enum { NONCE = 12, TAG = 16, ANCHOR_BYTES = 128, TRANSACTION_LOCK = 4, JOURNAL_LOCK = 6 };

static int lock_file, anchor_file;
static unsigned char shared_state[32];

static void prepare_required_work(int store) {
  lock_file = checked(openat(store, "lock", O_RDWR | O_CREAT, 0600));
  anchor_file = checked(openat(store, "anchor", O_RDWR | O_CREAT, 0600));
  checked(pwrite(lock_file, shared_state, sizeof shared_state, 0));
}

// In place, and with the key expanded only once for each thread, which is the cipher at its fastest.
static void run_cipher(char *box, long size, int encrypts) {
  static _Thread_local EVP_CIPHER_CTX *context;
  static const unsigned char key[32];
  unsigned char *nonce = (unsigned char *)box, *text = nonce + NONCE;
  int count;
  if (!context) EVP_CipherInit_ex(context = EVP_CIPHER_CTX_new(), EVP_aes_256_gcm(), NULL, key, NULL, encrypts);
  if (!EVP_CipherInit_ex(context, NULL, NULL, NULL, nonce, encrypts) ||
      !EVP_CipherUpdate(context, text, &count, text, size - NONCE - TAG)) {
    checked(-1);
  }
  // The files hold no real boxes, so a tag is computed and not judged.
  EVP_CipherFinal_ex(context, text, &count);
}

static void seal(char *box, long size) {
  checked(getrandom(box, NONCE, 0));
  run_cipher(box, size, 1);
}

static void unseal(char *box, long size) { run_cipher(box, size, 0); }

static void read_shared_state(void) { checked(pread(lock_file, shared_state, sizeof shared_state, 0)); }

static void set_lock(int byte, short type) {
  checked(fcntl(lock_file, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1}));
}

static void begin_commit(void) {
  set_lock(TRANSACTION_LOCK, F_WRLCK);
  set_lock(JOURNAL_LOCK, F_WRLCK);
  read_shared_state();
  checked(pwrite(lock_file, shared_state, sizeof shared_state, 0));
}

static void end_commit(void) {
  char anchor[ANCHOR_BYTES] = {0};
  checked(pwrite(lock_file, shared_state, sizeof shared_state, 0));
  seal(anchor, sizeof anchor);
  checked(pwrite(anchor_file, anchor, sizeof anchor, 0));
  set_lock(JOURNAL_LOCK, F_UNLCK);
  set_lock(TRANSACTION_LOCK, F_UNLCK);
}
#else
static void prepare_required_work(int store) {}
static void seal(char *box, long size) {}
static void unseal(char *box, long size) {}
static void read_shared_state(void) {}
static void begin_commit(void) {}
static void end_commit(void) {}
#endif
