/// The environment that rclone runs in. It reads each of its flags from a variable, `RCLONE_FLAG`, too.
///
/// Settings go in variables, because an rclone that is too old for one ignores it, and would refuse the flag.
enum RcloneSettings {
  /// A sync can simply be run again, so it need not retry for long. The user's own settings win.
  private static let defaults: [String: String] = [
    "RCLONE_RETRIES": "1", "RCLONE_LOW_LEVEL_RETRIES": "3", "RCLONE_ASK_PASSWORD": "false",
  ]

  /// Without these, rclone would reserve as much space as a remote claims that a file needs.
  private static let fixed: [String: String] = [
    "RCLONE_LOCAL_NO_PREALLOCATE": "true", "RCLONE_MULTI_THREAD_STREAMS": "0",
  ]

  /// Flags, or their first words, that are set for other work and must not reach a sync.
  private static let ignored: [String] = [
    // They choose files.
    "EXCLUDE", "INCLUDE", "FILTER", "FILES", "HASH", "MIN", "MAX_AGE", "MAX_SIZE", "MAX_DEPTH", "DELETE",
    "METADATA_EXCLUDE", "METADATA_INCLUDE", "METADATA_FILTER",
    // They skip or stop work, and some then report an upload that never happened.
    "DRY_RUN", "INTERACTIVE", "COMPARE_DEST", "COPY_DEST", "IGNORE_EXISTING", "IMMUTABLE", "UPDATE",
    "MAX_DELETE", "MAX_DURATION", "MAX_TRANSFER", "CUTOFF_MODE", "ERROR_ON_NO_TRANSFER", "RC",
    // They rename files, or keep what is deleted.
    "BACKUP_DIR", "SUFFIX", "PARTIAL_SUFFIX", "NAME_TRANSFORM",
    // They change what is printed.
    "PROGRESS", "FORMAT", "SEPARATOR", "CSV", "ABSOLUTE", "RECURSIVE", "DIRS_ONLY", "HEAD", "TAIL", "OFFSET",
    "COUNT", "DISCARD",
  ]

  private static let trashSuffixes: [String: String] = ["_USE_TRASH": "false", "_HARD_DELETE": "true"]
  private static let trashSettings: [String] = [
    "DRIVE_USE_TRASH", "PIKPAK_USE_TRASH", "B2_HARD_DELETE", "DRIME_HARD_DELETE", "JOTTACLOUD_HARD_DELETE",
    "MEGA_HARD_DELETE", "ONEDRIVE_HARD_DELETE", "QUATRIX_HARD_DELETE", "SUGARSYNC_HARD_DELETE",
    "YANDEX_HARD_DELETE",
  ]

  static func environment(inheriting inherited: [String: String]) -> [String: String] {
    inherited.filter { name, _ in !ignored.contains { "\(name)_".hasPrefix("RCLONE_\($0)_") } }
      .merging(defaults) { own, _ in own }.merging(fixed) { $1 }
  }

  /// Turns the trash off for every provider that lets rclone do so, and for remotes that variables define.
  static func bypassingTrash(_ environment: [String: String]) -> [String: String] {
    var result = environment
    for name in trashSettings.map({ "RCLONE_" + $0 }) + environment.keys where name.hasPrefix("RCLONE_") {
      for (suffix, value) in trashSuffixes where name.hasSuffix(suffix) { result[name] = value }
    }
    return result
  }
}
