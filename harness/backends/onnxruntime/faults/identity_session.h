/* Makes a session of the smallest model that ONNX Runtime accepts. */
#ifndef POOLPROOF_IDENTITY_SESSION_H
#define POOLPROOF_IDENTITY_SESSION_H

#include <onnxruntime_c_api.h>

static inline OrtStatus *identity_session(const OrtApi *ort, const OrtEnv *environment,
                                          const OrtSessionOptions *options, OrtSession **session) {
    /* A ModelProto for y = Identity(x), on int64 tensors. */
    static const char model[] = "\x08\x08\x42\x02\x10\x0d\x3a\x2b\x0a\x10\x0a\x01x\x12\x01y\x22\x08"
                                "Identity\x12\x01g\x5a\x09\x0a\x01x\x12\x04\x0a\x02\x08\x07"
                                "\x62\x09\x0a\x01y\x12\x04\x0a\x02\x08\x07";
    return ort->CreateSessionFromArray(environment, model, sizeof model - 1, options, session);
}

#endif
