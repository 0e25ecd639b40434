/* Preloaded into the test sshd, to which it shows one ordinary account, `tester`, that the machine does not have.
 *
 * An sshd that sees user ID 0 demands an `sshd` account and /var/empty, and writes login records. One that sees another
 * ID does none of that, and lets in only the account with its own ID. A user namespace could change the ID too, but
 * most containers forbid those.
 *
 * This grants nothing: the kernel still sees whoever started the server. Commands that are run over SSH do not inherit
 * the library, so they see that user too.
 */

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Any ID but 0 would do. */
enum { TESTER_ID = 54321 };

uid_t getuid(void) { return TESTER_ID; }

uid_t geteuid(void) { return TESTER_ID; }

struct passwd *getpwuid(uid_t id) {
    static struct passwd tester = {
        .pw_name = "tester", .pw_passwd = "x", .pw_uid = TESTER_ID, .pw_gecos = "", .pw_shell = "/bin/sh"};
    tester.pw_gid = getgid();
    tester.pw_dir = getenv("HOME");
    return id == TESTER_ID ? &tester : NULL;
}

struct passwd *getpwnam(const char *name) { return strcmp(name, "tester") == 0 ? getpwuid(TESTER_ID) : NULL; }

/* sshd hands each terminal to the account. The real user owns it already, and may not give it away. */
int chown(const char *path, uid_t owner, gid_t group) { return 0; }
