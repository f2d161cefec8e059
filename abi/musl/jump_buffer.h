// The member of musl's jmp_buf in which the guard keeps the buffer's origin, so
// far into it. That word has a tag, which a copy must carry.
#ifndef HAUBERK_ABI_MUSL_JUMP_BUFFER_H
#define HAUBERK_ABI_MUSL_JUMP_BUFFER_H

#define MUSL_JUMP_RECORD "__jmp_buf_tag"
#define MUSL_JUMP_MEMBER "__ss"
#define MUSL_JUMP_MEMBERS_ORIGIN 16

#endif
