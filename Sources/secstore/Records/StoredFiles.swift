import Formats
import FoundationEssentials
import SecureStorage

extension Command {
  static let filePut: Command = Command(
    name: "file put", operands: "KEY FILE", summary: "Store a scan, photo, video or any other file",
    details: """
      A file may have up to 1 TiB. It is streamed, appears whole or not at all, and keeps no other writer waiting. \
      Its record is a manifest, which ls, find, get, rm and erase treat as any other. The first file moves the store \
      to format 2. With --json it prints key, revision, name, type, size and sha256.
      """,
    flags: [.mediaType, .fileName, .ifRevision] + Flag.owner, examples: ["secstore file put Scan/7 knee.dcm"]
  ) { context in
    let (arguments, path) = (context.arguments, context.arguments[1])
    // A name that cannot be stored is no reason to refuse the file.
    let ownName = path == "-" || path.hasPrefix("/dev/") ? nil : path.lastPathPart.escaped
    let name = arguments.value(.fileName) ?? ownName
    let file = try context.records().saveFile(
      from: context.source(path), forKey: arguments[0], name: name,
      type: arguments.value(.mediaType) ?? name.flatMap(mediaType(forName:)),
      ifRevision: arguments.number(.ifRevision),
      progress: context.progress("Bytes stored"))
    try context.report(file.fields, "Stored \(file.size.counting("byte")) as \"\(file.key)\".")
  }

  static let fileGet: Command = Command(
    name: "file get", operands: "KEY", summary: "Write a stored file's bytes",
    details: """
      Each chunk is checked before any of it is written. At a damaged one it stops and exits 5, and the file of -o \
      does not appear. A range counts from 0 and includes both ends; without LAST it goes to the end.
      """,
    flags: [.range, .revision, .output, .force] + Flag.owner,
    examples: [
      "secstore file get Scan/7 -o knee.dcm", "secstore file get Video/3 --range 0-1048575 | file -",
    ]
  ) { context in
    let (key, path, range) = (
      context.arguments[0], context.arguments.value(.output) ?? "-", try context.arguments.byteRange()
    )
    if path == "-" && context.output.isTerminal {
      throw StoreError.usage("A stored file is not printed to a terminal.", hint: "Use -o FILE, or a pipe.")
    }
    let info: StoredFile = try context.records().snapshot { snapshot in
      guard let file = try snapshot.openFile(forKey: key, revision: context.arguments.number(.revision))
      else {
        throw StoreError.recordNotFound(key)
      }
      if let range, range.lowerBound >= file.info.size {
        throw StoreError.usage(
          "The range starts past the end of the file.",
          hint: "The file has \(file.info.size.counting("byte")).")
      }
      try context.withOutput(to: path) {
        try file.read(range, to: $0, progress: context.progress("Bytes read"))
      }
      return file.info
    }
    if let range, range.upperBound > info.size, range.upperBound != .max {
      context.messages.note("The file ends at byte \(info.size - 1), and so does what was written.")
    }
    if path != "-" { try context.report(info.fields) }
  }

  private static func mediaType(forName name: String) -> String? {
    let types = [
      "jpg": "image/jpeg", "jpeg": "image/jpeg", "png": "image/png", "gif": "image/gif", "webp": "image/webp",
      "heic": "image/heic", "tif": "image/tiff", "tiff": "image/tiff", "mp4": "video/mp4",
      "mov": "video/quicktime",
      "webm": "video/webm", "mp3": "audio/mpeg", "m4a": "audio/mp4", "wav": "audio/wav",
      "pdf": "application/pdf",
      "dcm": "application/dicom", "json": "application/json", "xml": "application/xml",
      "zip": "application/zip",
      "txt": "text/plain", "csv": "text/csv",
    ]
    return name.split(separator: ".").dropFirst().last.flatMap { types[$0.lowercased()] }
  }
}

extension Arguments {
  fileprivate func byteRange() throws -> Range<Int>? {
    guard let ends = value(.range)?.split(separator: "-", omittingEmptySubsequences: false) else {
      return nil
    }
    guard ends.count == 2, let first = Int(ends[0]), let last = ends[1].isEmpty ? Int.max : Int(ends[1]),
      (0..<Int.max).contains(first), first <= last
    else {
      throw StoreError.usage(
        "--range takes the first and the last byte, counted from 0.", hint: "Write it like 0-1023.")
    }
    return first..<min(last, .max - 1) + 1
  }
}

extension StoredFile {
  fileprivate var fields: JSONFields {
    ["key": key, "revision": revision, "name": name, "type": type, "size": size, "sha256": sha256]
  }
}

extension Flag {
  fileprivate static let mediaType: Flag = Flag(
    "--type", value: "MIME", "Its media type. Default: by the name's extension")
  fileprivate static let fileName: Flag = Flag(
    "--name", value: "NAME", "The name in the manifest. Default: that of FILE")
  fileprivate static let range: Flag = Flag("--range", value: "FIRST-LAST", "Only these bytes")
}
