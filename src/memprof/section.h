// The MemProf section of an indexed profile. Fields are u64 unless they say otherwise, and offsets
// count from the start of the file.
//
//     version 2 = 2 records_index frames_start frames_index stacks_start stacks_index
//                 schema records frames stacks                     (three tables)
//     version 3 = 3 stacks_start records_start records_index schema frame[] u32[] records
//     version 4 = 4 stacks_start records_start records_index accesses_start summary
//                 schema frame[] u32[] records accesses
//
//     schema  = count tag[]
//     summary = count:u32 field[]
//     frame   = function line:u32 column:u32 is_inline:u8
//     table   = (count:u16 item[])* padding index
//     index   = bucket_count item_count bucket_offset[]            (0 for an empty bucket)
//     item    = key 8 size key data                                (a stack's lacks the 8)
//     record  = count (stack block)[] count (stack callees)[]      (callees from version 4)
//     callees = count function[]
//
// In version 2, a record refers to a stack by its key, and a stack's data is its frames' keys. From
// version 3, it gives a u32 place in the array. There stands the stack's length and then its
// frames' numbers, innermost first. A negative number says how far ahead the rest is, which other
// stacks share.
#pragma once

enum { PM_STORED_FRAME_SIZE = 17 };

// The offsets after the version.
enum { PM_V2_RECORDS_INDEX, PM_V2_FRAMES, PM_V2_FRAMES_INDEX, PM_V2_STACKS, PM_V2_STACKS_INDEX };
enum { PM_V3_STACKS, PM_V3_RECORDS, PM_V3_RECORDS_INDEX, PM_V4_ACCESSES };
enum { PM_MAX_SECTION_OFFSETS = 5 };

static inline unsigned pm_section_offsets(unsigned version)
{
	return version == 2 ? PM_MAX_SECTION_OFFSETS : version;
}
