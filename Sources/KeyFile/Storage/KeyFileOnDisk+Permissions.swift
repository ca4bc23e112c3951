import Primitives

// A service often reads a key file that belongs to root, through its group or an access control list.
// There `chmod 600` would lock the service out, so each hint fits the file's owner.
extension KeyFileOnDisk {
  /// Whoever can write the file could put in a key of their own, for the next rotation to use.
  func refuseIfOthersCanWrite(_ status: FileStatus) throws {
    let user = SystemIdentity.userID
    let ownerIsAnother = user != 0 && status.owner != 0 && status.owner != user
    guard status.permissions & (ownerIsAnother ? 0o222 : 0o022) != 0 else { return }
    var hint =
      ownerIsAnother
      ? "Run: chown \(user) \(quotedPath) && chmod 600 \(quotedPath)"
      : isProvidedByRoot(status) ? remedyForRoot(status) : "Run: chmod 600 \(quotedPath)"
    if status.permissions & 0o077 == 0o060 {
      hint =
        "Kubernetes' fsGroup sets this mode at each start: there, mount the key as a Secret with defaultMode 0440, "
        + "or set fsGroupChangePolicy to OnRootMismatch. " + hint
    }
    throw StoreError(.keyExposed, "Other users can write the key file \(context.path).", hint: hint)
  }

  func warnIfOthersCanRead(_ status: FileStatus) {
    let isProvided = isProvidedByRoot(status)
    guard status.permissions & (isProvided ? 0o004 : 0o044) != 0 else { return }
    context.warn(
      StoreError(
        .keyExposed, "Other users can read the key file \(context.path).",
        hint: isProvided
          ? "For a mounted secret, set its mode to 0440 and its group to the service's (Kubernetes: defaultMode and "
            + "fsGroup). " + remedyForRoot(status)
          : "Run: chmod 600 \(quotedPath)"))
  }

  private var quotedPath: String { context.path.shellWord }

  /// Whether root keeps the file for a service, and not for itself.
  private func isProvidedByRoot(_ status: FileStatus) -> Bool {
    status.owner == 0 && (SystemIdentity.userID != 0 || status.group != 0 || status.permissions & 0o200 == 0)
  }

  private func remedyForRoot(_ status: FileStatus) -> String {
    let needsGroup = status.group == 0 && SystemIdentity.userID != 0
    return "As root, run: " + (needsGroup ? "chgrp \(SystemIdentity.groupID) \(quotedPath) && " : "")
      + "chmod 440 \(quotedPath)"
  }
}
